// The editor of a call's arguments: a form made from a schema, or raw JSON.

/** @import { Parameter } from '../lib/schema.js' */
import { messageOf } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { asText, isNumber, isObject, parse, tryParse } from '../lib/json.js';
import { parameters } from '../lib/schema.js';
import { checkbox, field, input, notice, segments, select } from './widgets.js';

export class ArgumentsForm {
  /** What was given or last parsed. A value that nobody edits is sent exactly as it is here. */
  #values;
  /** What has been typed over it, by parameter. @type {Map<string, string>} */
  #edits = new Map();
  /** The raw JSON, while that is what is being edited. @type {string | null} */
  #raw = null;
  #problem = '';

  /** @param {Record<string, unknown>} [values] */
  constructor(values = {}) {
    this.#values = values;
  }

  /** The arguments; or null, and the form then says what is wrong. @param {unknown} schema */
  submit(schema) {
    const values = this.#read(schema);
    if (!values || this.#raw !== null) return values;
    const missing = parameters(schema).filter(({ name, required }) => required && !Object.hasOwn(values, name));
    if (missing.length === 0) return values;
    this.#problem = `Fill in ${missing.map(({ name }) => name).join(', ')}.`;
    return null;
  }

  /** @param {unknown} schema */
  modeSwitch(schema) {
    return segments('Editor', this.#raw === null ? 'form' : 'json', [['form', 'Form'], ['json', 'JSON']], (mode) => {
      const values = this.#read(schema);
      if (!values) return;
      this.#values = values;
      this.#edits.clear();
      this.#raw = mode === 'json' ? JSON.stringify(values, null, 2) : null;
    });
  }

  /** @param {unknown} schema */
  render(schema) {
    const known = parameters(schema);
    const others = Object.keys(this.#values).filter((name) => !known.some((parameter) => parameter.name === name));
    return [
      this.#raw !== null
        ? input(this.#raw, (text) => (this.#raw = text), { class: 'mono tall', 'aria-label': 'Arguments as JSON', onkeydown: submitOnEnter(false) }, 'textarea')
        : [
          known.length > 0 && h('div', { class: 'arguments' }, known.map((parameter) => this.#field(parameter))),
          others.length > 0 && h('p', { class: 'hint' }, `Also sent, and shown under JSON: ${others.join(', ')}.`),
          known.length + others.length === 0 && h('p', { class: 'muted' }, 'Nothing to fill in.'),
        ],
      this.#problem && notice('bad', this.#problem),
    ];
  }

  /** @param {unknown} schema @returns {Record<string, unknown> | null} */
  #read(schema) {
    this.#problem = '';
    try {
      return this.#raw === null ? this.#readFields(schema) : readObject(this.#raw);
    } catch (error) {
      this.#problem = messageOf(error);
      return null;
    }
  }

  /** @param {unknown} schema */
  #readFields(schema) {
    const values = new Map(Object.entries(this.#values));
    for (const parameter of parameters(schema)) {
      const text = this.#edits.get(parameter.name);
      if (text === '') values.delete(parameter.name);
      else if (text !== undefined) values.set(parameter.name, readValue(parameter, text));
    }
    return Object.fromEntries(values);
  }

  /** @param {Parameter} parameter */
  #field(parameter) {
    const { name, type, required, description, fallback, choices } = parameter;
    const given = Object.hasOwn(this.#values, name) ? this.#values[name] : undefined;
    const text = this.#edits.get(name) ?? (isProse(parameter) ? asText(given) : JSON.stringify(given) ?? '');
    const edit = (/** @type {string} */ text) => this.#edits.set(name, text);
    const label = [h('span', { class: 'mono' }, name), h('span', { class: 'hint' }, ` ${type}${required ? ', required' : ''}`)];
    const props = { name, 'aria-required': required };
    const cell = { key: name, class: ['boolean', 'integer', 'number'].includes(type) ? 'short' : null };

    if (type === 'array' && choices.length) {
      return h('fieldset', { key: name }, h('legend', { class: 'label' }, label), ticks(parameter, text, edit), h('span', { class: 'hint' }, description));
    }
    if (choices.length) {
      /** @type {[string, string][]} */
      const options = choices.map(({ value, label }) => [JSON.stringify(value), label]);
      if (text && !options.some(([value]) => value === text)) options.push([text, text]);
      const unset = fallback === undefined ? 'Not set' : `Default (${asText(fallback)})`;
      return h('div', cell, field(label, select(text, [['', unset], ...options], edit, props), description));
    }
    const placeholder = fallback === undefined ? { array: '["a", "b"]', object: '{"key": "value"}' }[type] : asText(fallback);
    const control = input(text, edit, { ...props, rows: 1, class: 'mono', placeholder, onkeydown: submitOnEnter(type !== 'array' && type !== 'object') }, 'textarea');
    return h('div', cell, field(label, control, description));
  }
}

/** Whether a field holds the value itself. All others hold its JSON. @param {Parameter} parameter */
function isProse({ type, choices }) {
  return type === 'string' && choices.length === 0;
}

/** @param {string} text */
function readObject(text) {
  let values;
  try {
    values = parse(text.trim() || '{}');
  } catch (error) {
    throw new Error(`The arguments are not valid JSON: ${messageOf(error)}`);
  }
  if (!isObject(values)) throw new Error('The arguments must be a JSON object, such as {"name": "value"}.');
  return values;
}

/** @param {Parameter} parameter @param {string} text */
function readValue(parameter, text) {
  if (isProse(parameter)) return text;
  const { name, type, choices } = parameter;
  const value = tryParse(text);
  if (choices.length) return value;
  if (type === 'any') return value === undefined ? text : value;
  if ((type === 'number' || type === 'integer') && !isNumber(value)) throw new Error(`${name} must be a number, such as 42.`);
  if (value === undefined) throw new Error(`${name} must be a JSON ${type}, with its strings in double quotes.`);
  return value;
}

/** A box to tick for each value that an array may hold. @param {Parameter} parameter @param {string} text @param {(text: string) => void} edit */
function ticks({ choices }, text, edit) {
  const ticked = new Set([tryParse(text) ?? []].flat().map((value) => JSON.stringify(value)));
  return h('div', { class: 'row ticks' }, choices.map(({ value, label }) => checkbox(label, ticked.has(JSON.stringify(value)), (on) => {
    ticked[on ? 'add' : 'delete'](JSON.stringify(value));
    edit(ticked.size ? `[${[...ticked].join(',')}]` : '');
  })));
}

/** Ctrl+Enter or ⌘+Enter always submits. @param {boolean} plain whether Enter alone does too */
function submitOnEnter(plain) {
  return (/** @type {KeyboardEvent & {target: HTMLTextAreaElement}} */ event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || !(plain || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.target.form?.requestSubmit();
  };
}
