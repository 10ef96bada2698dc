// Clients: who is connected, and moving a client over to contextd.

/** @import { Client } from '../lib/types.js' */
import { api, Loaded } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count, folder, number, since } from '../lib/format.js';
import { catalogVersion } from '../lib/live.js';
import { link, queryString } from '../lib/router.js';
import { importReport, showImport } from '../parts/import-report.js';
import { dialogButtons, openDialog } from '../parts/overlays.js';
import { project } from '../parts/project.js';
import { action, button, checkbox, code, copy, dot, empty, none, notice, pageHead, projectName, section, table } from '../parts/widgets.js';

/**
 * A client program that contextd knows how to set up.
 * @typedef {{name: string, title: string, file: string, found: boolean, installed: boolean, servers: number, moved: number, error?: string}} Program
 */

/** @type {Loaded<Program[]>} */
const programs = new Loaded();

/** @type {import('../parts/shell.js').View} */
export const clientsView = {
  name: 'clients',
  title: 'Clients',
  render(status) {
    programs.want('', `${catalogVersion()} ${status.clients.length}`, () => api('GET', '/api/clients'));
    return [
      pageHead('Clients', 'The AI programs that use your servers through contextd.',
        action('HTTP address', 'HTTP address', showAddress), action('Run checks', 'Run checks', showChecks)),
      section('Connected', null, h('div', { class: 'card' }, status.clients.length === 0
        ? empty('No client is connected', 'Install contextd in a client below, then restart that client.')
        : table('Connected clients',
          [['Client'], ['Project'], ['Sees', 'roomy'], ['Transport', 'col-client wide'], ['Connected', 'col-size number'], ['Calls', 'col-count number']],
          status.clients.map(clientRow)))),
      section('On this machine', null,
        programs.error && notice('bad', programs.error),
        // Their files change without a word to the daemon, so each visit reads them again.
        h('div', { class: 'card', onmount: () => () => programs.refresh() }, table('Client programs',
          [['Client'], ['State', 'col-state'], ['Its own servers', 'col-client roomy'], ['Actions', 'col-buttons actions']],
          programs.value?.flatMap(programRows), 'servers'))),
    ];
  },
};

/** @param {Client} client */
function clientRow({ id, name, version, root, server, only, compact, transport, revision, since: connected, calls }) {
  const sees = server || `${only?.join(', ') || 'all servers'}${compact ? ', compact' : ''}`;
  return h('tr', { key: id },
    h('td', null, h('a', { class: 'name', href: link('activity', '', { q: name }) }, name || 'Unnamed'), h('span', { class: 'muted' }, ` ${version}`)),
    h('td', null, projectName(root)),
    h('td', { class: 'roomy', title: sees }, sees),
    h('td', { class: 'wide' }, transport, h('span', { class: 'muted' }, ` ${revision}`)),
    h('td', { class: 'number' }, since(connected)),
    h('td', { class: 'number' }, number(calls)));
}

/** @param {Program} program */
function programRows(program) {
  const { name, title, file, found, installed, servers, moved, error } = program;
  const state = error ? dot('Unreadable', 'bad') : installed ? dot('Installed', 'good') : dot(found ? 'Not installed' : 'Not found', 'idle');
  return [
    h('tr', { key: name, 'data-client': name },
      h('td', null, h('span', { class: 'name' }, title), h('div', { class: 'small muted clip', title: file }, file)),
      h('td', null, state),
      h('td', { class: 'roomy' }, [servers > 0 && count(servers, 'server'), moved > 0 && `${moved} moved`].filter(Boolean).join(', ') || none()),
      h('td', { class: 'actions' }, !error && [
        servers > 0 && action('Import', `Import from ${title}`, () => offerImport(program), { class: 'compact' }),
        (!installed || servers > 0) && button(installed ? 'Move' : 'Install', () => offerInstall(program), { class: 'compact', 'aria-label': installed ? `Move the servers of ${title}` : `Install in ${title}` }),
        (installed || moved > 0) && action('Uninstall', `Uninstall from ${title}`, () => change(program, 'uninstall', {}), { class: 'compact' }),
      ])),
    error && h('tr', { key: `${name} trouble`, class: 'continued' }, h('td', { colspan: 4 }, h('div', { class: 'trouble bad' }, h('p', { class: 'prose' }, error)))),
  ];
}

/** @param {Program} program */
async function offerImport({ name, title }) {
  const preview = await api('POST', '/api/import', { client: name, dry_run: true });
  let merge = false;
  const confirm = async () => showImport(`Imported from ${title}`, await api('POST', '/api/import', { client: name, merge }));
  openDialog(`Import from ${title}`, () => h('div', { class: 'stack' },
    h('p', null, `This copies its servers into contextd’s config, and changes nothing in ${title}.`),
    importReport(preview, 'New'),
    preview.added?.length > 0 && checkbox('Offer their tools to every client', merge, (on) => (merge = on)),
    dialogButtons('Cancel', preview.added?.length > 0 && action('Import', 'Import', confirm, { class: 'primary' }))));
}

/** @param {Program} program */
function offerInstall(program) {
  let move = program.installed;
  openDialog(`Install in ${program.title}`, () => h('div', { class: 'stack' },
    h('p', { class: 'prose' }, 'This adds one entry, ', h('code', null, 'contextd'), ', to ', h('code', null, program.file), '. A backup is made first, and Uninstall undoes it.'),
    program.servers > 0 && checkbox(`Also run its ${count(program.servers, 'server')} through contextd, under the same names`, move, (on) => (move = on)),
    dialogButtons('Cancel', action('Install', 'Install', () => change(program, 'install', { move }), { class: 'primary' }))));
}

/** @param {Program} program @param {'install' | 'uninstall'} verb @param {object} body */
async function change({ name, title }, verb, body) {
  /** @type {{changes: string[] | null, problems: string[] | null}} */
  const { changes, problems } = await api('POST', `/api/clients/${encodeURIComponent(name)}/${verb}`, body);
  programs.refresh();
  openDialog(title, () => h('div', { class: 'stack' },
    changes?.map((change) => h('p', { class: 'prose' }, change)),
    problems?.map((problem) => notice('warn', problem)),
    h('p', { class: 'muted' }, changes?.length ? `Restart ${title} for this to take effect.` : 'Nothing was changed.'),
    dialogButtons('Done')));
}

async function showAddress() {
  const root = project();
  const { url } = await api('GET', `/api/url${queryString({ root })}`);
  openDialog('HTTP address', () => h('div', { class: 'stack' },
    h('p', null, `For a client that takes a URL instead of a command. It serves ${root ? `the project ${folder(root)}` : 'no project'}. Anyone on this machine who has it can call your tools.`),
    code(url),
    dialogButtons('Close', action('Copy', 'Copy the address', () => copy(url), { class: 'primary' }))));
}

async function showChecks() {
  /** @type {{ok: boolean, subject: string, message: string, fix: string}[]} */
  const findings = await api('POST', '/api/doctor', { root: project() });
  openDialog('Checks', () => h('div', { class: 'stack' },
    h('ul', { class: 'findings' }, findings.map(({ ok, subject, message, fix }) => h('li', null,
      ok ? dot('OK', 'good') : dot('Problem', 'bad'),
      h('div', { class: 'stack tight' }, h('p', { class: 'prose' }, h('strong', null, subject), ' ', message), fix && code(fix))))),
    dialogButtons('Done')));
}
