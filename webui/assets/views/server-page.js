// One server: its figures, its processes and its log.

/** @import { Route } from '../lib/router.js' */
/** @import { Instance, LogLine, Status } from '../lib/types.js' */
/** @import { Server } from '../parts/server.js' */
import { api, Loaded } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { bytes, clock, count, duration, matcher, number, since } from '../lib/format.js';
import { live, MAX_LOG_LINES } from '../lib/live.js';
import { link, setQuery } from '../lib/router.js';
import { total } from '../lib/traffic.js';
import { callsChart, latencyChart } from '../parts/charts.js';
import { activityOf, describeKind, figure, serverActions, sum, trouble } from '../parts/server.js';
import { code, empty, none, notice, pageHead, projectName, searchBox, section, stateOf, table } from '../parts/widgets.js';

const MAX_LINE_CHARACTERS = 2000;

/** The log as it was when the page was opened; later lines come over the websocket. @type {Loaded<LogLine[]>} */
const history = new Loaded();
/** Whether the log is scrolled to its end, and so should stay there. */
let following = true;

/** @param {Status} status @param {Server[]} servers @param {Route} route */
export function serverPage(status, servers, { item: name, query }) {
  const named = servers.filter((server) => server.name === name);
  const server = named.find(({ project }) => project === (query.get('project') ?? '')) ?? named[0];
  const title = [h('a', { href: link('servers'), class: 'muted' }, 'Servers'), h('span', { class: 'muted' }, ' / '), name];
  if (!server) return [pageHead(title, ''), h('div', { class: 'card' }, empty('There is no such server', 'It may have been removed from the config.'))];

  const { lead, instances } = server;
  const buckets = live.traffic.recent(name);
  const { calls, errors, totalMs } = total(buckets);
  const summary = [describeKind(lead), lead.revision && `MCP ${lead.revision}`].filter(Boolean).join(' · ');
  return [
    pageHead(title, summary, serverActions(server, true)),
    trouble(lead),
    h('dl', { class: 'card figures' },
      figure('Tools', number(lead.tools), h('a', { href: link('tools', name) }, 'Browse and switch')),
      figure('Memory', bytes(sum(instances, ({ rss_bytes }) => rss_bytes)), `${sum(instances, ({ cpu_percent }) => cpu_percent).toFixed(1)}% of a core`),
      figure('Calls, last 5 minutes', number(calls), h('a', { href: link('activity', '', { q: name, outcome: errors ? 'error' : '' }) }, count(errors, 'error')), callsChart(buckets)),
      figure('Latency', calls ? duration(totalMs / calls) : '–', 'mean', latencyChart(buckets))),
    h('div', { class: 'card' }, table('Instances',
      [['State', 'col-state'], ['Project'], ['Clients'], ['PID', 'col-size number roomy'], ['Uptime', 'col-time number'], ['Restarts', 'col-count number'], ['Memory', 'col-size number roomy']],
      instances.map((instance) => instanceRow(status, instance)))),
    log(name, query.get('q') ?? ''),
  ];
}

/** @param {Status} status @param {Instance} instance */
function instanceRow(status, instance) {
  const clients = status.clients.filter(({ id }) => instance.clients.includes(id)).map(({ name }) => name).join(', ');
  return h('tr', { key: instance.id },
    h('td', { title: instance.last_error }, stateOf(instance.disabled ? 'disabled' : instance.state)),
    h('td', null, projectName(instance.root), instance.activity && h('span', { class: 'small muted' }, ' · ', activityOf(instance.activity))),
    h('td', { title: clients }, clients || h('span', { class: 'muted' }, instance.spare ? 'kept warm for the next' : '–')),
    h('td', { class: 'number roomy' }, instance.pid || none()),
    h('td', { class: 'number' }, instance.state === 'ready' ? since(instance.since) : none()),
    h('td', { class: 'number' }, instance.restarts),
    h('td', { class: 'number roomy' }, instance.rss_bytes ? bytes(instance.rss_bytes) : none()));
}

/** @param {string} name @param {string} filter */
function log(name, filter) {
  history.want(name, live.epoch, () => api('GET', `/api/servers/${encodeURIComponent(name)}/logs?lines=${MAX_LOG_LINES}`));
  const identity = (/** @type {LogLine} */ line) => `${Date.parse(line.time)} ${line.text}`;
  const fresh = live.logs.get(name) ?? [];
  const seen = new Set(fresh.map(identity));
  const matches = matcher(filter);
  const lines = [...(history.value ?? []).filter((line) => !seen.has(identity(line))), ...fresh].slice(-MAX_LOG_LINES).filter(({ text }) => matches(text));

  return section('Log', searchBox('Filter the log', filter, (q) => setQuery({ q })),
    history.error && notice('warn', history.error),
    code(lines.length === 0
      ? h('span', { class: 'muted' }, filter ? 'No line matches.' : 'Nothing yet. What the server writes to stderr appears here as it comes.')
      : lines.map((line) => h('span', { key: identity(line), class: 'line' }, h('span', { class: 'muted' }, clock(line.time), ' '),
        h('span', null, line.text.slice(0, MAX_LINE_CHARACTERS), line.text.length > MAX_LINE_CHARACTERS && '…'))),
    {
      key: name, class: 'log', role: 'log', 'aria-label': `Log of ${name}`, 'aria-live': 'off',
      onmount: (/** @type {HTMLElement} */ box) => {
        following = true;
        box.addEventListener('scroll', () => (following = box.scrollHeight - box.scrollTop - box.clientHeight < 8));
      },
      onpatch: (/** @type {HTMLElement} */ box) => following && (box.scrollTop = box.scrollHeight),
    }));
}
