// Requests to the control API.

import { redraw } from './dom.js';
import { parse } from './json.js';
import { token } from './session.js';

/** fetch, with the token. @param {string} path @param {RequestInit} [init] */
export async function authorizedFetch(path, init = {}) {
  const headers = new Headers(init.headers);
  headers.set('Authorization', `Bearer ${token()}`);
  return fetch(path, { ...init, headers });
}

/**
 * Opens a websocket with the token. The server must choose the subprotocol "contextd".
 * @param {string} path
 */
export function authorizedSocket(path) {
  return new WebSocket(`ws://${location.host}${path}`, ['contextd', `bearer.${token()}`]);
}

/**
 * Sends and receives JSON, and throws the daemon's own words for a failure.
 * @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>}
 */
export async function api(method, path, body) {
  const init = body === undefined ? {} : { headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) };
  const response = await authorizedFetch(path, { method, ...init });
  const text = await response.text();
  const reply = response.headers.get('Content-Type')?.includes('json') && text ? parse(text) : null;
  if (!response.ok) throw new Error(reply?.error ?? (text.trim() || response.statusText));
  return reply;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Something fetched for a view, which asks for it on each redraw.
 * @template T
 */
export class Loaded {
  /** @type {T | undefined} */
  value;
  error = '';
  loading = false;
  /** @type {string | undefined} */
  #subject;
  /** @type {unknown} */
  #version;
  #request = 0;

  /**
   * Loads when the subject or its version has changed. An older version of the
   * same subject stays on show meanwhile, and a burst of versions costs two loads.
   * @param {string} subject @param {unknown} version @param {() => Promise<T>} load
   */
  want(subject, version, load) {
    if (subject !== this.#subject) {
      this.value = undefined;
      this.error = '';
    } else if (version === this.#version || this.loading) {
      return this;
    }
    this.#subject = subject;
    this.#version = version;
    this.loading = true;
    const request = ++this.#request;
    const settle = (/** @type {T | undefined} */ value, /** @type {string} */ error) => {
      if (request !== this.#request) return;
      Object.assign(this, { value, error, loading: false });
      redraw();
    };
    load().then((value) => settle(value, ''), (error) => settle(this.value, messageOf(error)));
    return this;
  }

  /** Makes the next want load again. */
  refresh() {
    this.#version = Symbol('stale');
    redraw();
  }
}
