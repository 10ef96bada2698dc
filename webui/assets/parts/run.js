// One call made from the page: its progress, its questions and its result.

/** @import { Child } from '../lib/dom.js' */
/** @import { Fields, Target } from '../lib/mcp.js' */
import { messageOf } from '../lib/api.js';
import { h, redraw } from '../lib/dom.js';
import { duration } from '../lib/format.js';
import { asText, toNumber } from '../lib/json.js';
import { Oversized, request, ServerError } from '../lib/mcp.js';
import { parameters } from '../lib/schema.js';
import { ArgumentsForm } from './arguments-form.js';
import { resultView } from './result.js';
import { clipped } from './text.js';
import { button, code, notice, stateOf } from './widgets.js';

let lastKey = 0;

export class Run {
  #key = ++lastKey;
  #seen = false;
  /** @type {import('../lib/types.js').Call['outcome']} */
  outcome = 'running';
  #started = performance.now();
  #tookMs = 0;
  #abort = new AbortController();
  /** @type {Fields | null} */
  #progress = null;
  /** What is shown below the outcome: nothing yet, a question, or the result. @type {() => Child} */
  #body = () => null;

  /** @param {Target} target @param {string} method @param {Fields} params @param {unknown} schema */
  constructor(target, method, params, schema) {
    request(target, method, params, {
      schema,
      signal: this.#abort.signal,
      elicit: (question) => this.#ask(target.server, question),
      progress: (progress) => {
        this.#progress = progress;
        redraw();
      },
    }).then((result) => this.#end(result.isError ? 'error' : 'ok', resultView(result))).catch((error) => this.#fail(error));
  }

  render() {
    const running = this.outcome === 'running';
    return h('div', { key: this.#key, class: 'stack run', 'data-outcome': this.outcome, onpatch: (/** @type {HTMLElement} */ box) => this.#reveal(box) },
      h('div', { class: 'row run-head' },
        h('span', { role: 'status' }, stateOf(this.outcome)),
        h('span', { class: 'muted grow' }, duration(running ? performance.now() - this.#started : this.#tookMs)),
        running && button('Cancel', () => this.#abort.abort(), { class: 'compact' })),
      running && this.#progress && progressBar(this.#progress),
      this.#body());
  }

  /** In a narrow window the run is below its form, so each new step is scrolled to, once. @param {HTMLElement} box */
  #reveal(box) {
    if (!this.#seen) box.scrollIntoView({ block: 'nearest' });
    this.#seen = true;
  }

  /** @param {Run['outcome']} outcome @param {() => Child} body */
  #end(outcome, body) {
    this.outcome = outcome;
    this.#tookMs = performance.now() - this.#started;
    this.#body = body;
    this.#seen = false;
    redraw();
  }

  /** @param {unknown} error */
  #fail(error) {
    if (this.#abort.signal.aborted) return this.#end('cancelled', () => null);
    if (error instanceof ServerError) return this.#end('error', resultView(error.error));
    if (!(error instanceof Oversized)) return this.#end('error', () => notice('bad', messageOf(error)));
    const start = clipped(error.text);
    this.#end('ok', () => start);
  }

  /** @param {string} server @param {Fields} question @returns {Promise<Fields>} */
  #ask(server, question) {
    return new Promise((resolve, reject) => {
      this.#abort.signal.addEventListener('abort', reject);
      this.#body = questionForm(server, question, (answer) => {
        this.#body = () => null;
        resolve(answer);
      });
      this.#seen = false;
      redraw();
    });
  }
}

/** @param {Fields} notification */
function progressBar({ progress, total, message }) {
  const fraction = toNumber(progress) / toNumber(total);
  const known = Number.isFinite(fraction);
  return h('div', { class: 'stack tight' },
    h('progress', { key: known, max: 1, value: known ? fraction : undefined, 'aria-label': 'Progress' }),
    h('p', { class: 'small muted prose' }, asText(progress), known && ` of ${asText(total)}`, message && ` · ${asText(message)}`));
}

/** @param {string} server @param {Fields} question @param {(answer: Fields) => void} answer */
function questionForm(server, { mode, message, url, requestedSchema: schema }, answer) {
  const form = new ArgumentsForm(Object.fromEntries(parameters(schema).flatMap(({ name, fallback }) => (fallback === undefined ? [] : [[name, fallback]]))));
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const content = form.submit(schema);
    if (content) answer({ action: 'accept', content });
  };
  const visit = /^https?:\/\//i.test(asText(url)) &&
    h('a', { class: 'button primary', href: url, target: '_blank', rel: 'noopener noreferrer', onclick: () => answer({ action: 'accept' }) }, 'Open this address');
  return () => h('form', { class: 'stack question', onsubmit, 'aria-label': `A question from ${server}` },
    h('p', { class: 'prose', role: 'status' }, h('strong', null, `${server} asks: `), asText(message)),
    mode === 'url' ? code(asText(url)) : form.render(schema),
    h('div', { class: 'row' },
      mode === 'url' ? visit : h('button', { class: 'button primary' }, 'Answer'),
      button('Decline', () => answer({ action: 'decline' }))));
}
