// The workbench's tabs as its websocket reports them, and the way back for input.

import { authorizedSocket } from '../lib/api.js';
import { redraw } from '../lib/dom.js';
import { live } from '../lib/live.js';

/**
 * @typedef {{kind: string, name: string, path: string, group?: string, description?: string, color?: string,
 *   shapes?: {path: string, opacity?: string}[]}} Entry
 * @typedef {Entry & {id: string, active: boolean, problem?: string}} Tab
 * @typedef {{jpeg: string, width: number, height: number, top: number}} Picture the whole window, whose tab begins at top
 */

const RETRY_MS = 1000;

export const view = {
  /** @type {Tab[]} */
  tabs: [],
  /** @type {{kind: string, message: string, default: string} | null} */
  dialog: null,
  /** @type {Picture | null} */
  picture: null,
};

/** @type {WebSocket | undefined} */
let socket;

/** Follows the tabs until the function that it returns is called. A hidden page does not, so that no pictures are taken for it. */
export function followTabs() {
  function keepUp() {
    if (document.hidden) socket?.close();
    // While the daemon is unproven, the page may send its token nowhere.
    else if (!socket && live.connection === 'live') connect();
  }
  const timer = setInterval(keepUp, RETRY_MS);
  document.addEventListener('visibilitychange', keepUp);
  keepUp();
  return () => {
    clearInterval(timer);
    document.removeEventListener('visibilitychange', keepUp);
    socket?.close();
  };
}

function connect() {
  socket = authorizedSocket('/api/workbench/live');
  socket.onmessage = ({ data }) => {
    Object.assign(view, JSON.parse(data));
    if (!view.tabs.length) view.picture = null;
    redraw();
  };
  socket.onclose = () => {
    socket = undefined;
    Object.assign(view, { tabs: [], dialog: null, picture: null });
    redraw();
  };
}

/** @param {Record<string, unknown>} event */
export function sendInput(event) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(event));
}
