// What appears above a view: one dialog at a time, and passing messages.

/** @import { Child } from '../lib/dom.js' */
import { h, redraw } from '../lib/dom.js';

const TOAST_MS = 5000;
const FAILURE_TOAST_MS = 15_000;

let serial = 0;
/** @type {{key: number, title: string, body: () => Child} | null} */
let dialog = null;
/** @type {{key: number, text: string, tone: string}[]} */
let toasts = [];

/**
 * @param {string} title @param {() => Child} body
 * @returns {() => void} closes this dialog, and never one that was opened after it
 */
export function openDialog(title, body) {
  const opened = (dialog = { key: ++serial, title, body });
  redraw();
  return () => void (dialog === opened && closeDialog());
}

export function closeDialog() {
  dialog = null;
  redraw();
}

/** The row that ends a dialog. @param {string} dismiss @param {Child[]} buttons */
export function dialogButtons(dismiss, ...buttons) {
  return h('div', { class: 'row end' }, h('button', { type: 'button', class: 'button', onclick: closeDialog }, dismiss), buttons);
}

/** @param {string} text @param {'info' | 'bad'} [tone] */
export function toast(text, tone = 'info') {
  const key = ++serial;
  toasts = [...toasts.slice(-2), { key, text, tone }];
  setTimeout(() => {
    toasts = toasts.filter((other) => other.key !== key);
    redraw();
  }, tone === 'bad' ? FAILURE_TOAST_MS : TOAST_MS);
  redraw();
}

/** @param {HTMLDialogElement} element */
function showModal(element) {
  element.showModal();
  return () => element.close(); // Closing, unlike removal, gives the focus back.
}

export function overlays() {
  // A modal dialog hides the rest of the page, so messages then go inside it.
  const messages = h('div', { class: 'toasts', role: 'status' },
    toasts.map(({ key, text, tone }) => h('div', { key, class: `toast ${tone}` }, text)));
  if (!dialog) return messages;
  return h('dialog', { key: dialog.key, 'aria-labelledby': 'dialog-title', onmount: showModal, oncancel: closeDialog },
    h('h2', { id: 'dialog-title' }, dialog.title), dialog.body(), messages);
}
