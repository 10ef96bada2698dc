// How the page earns the token and keeps it across restarts. The daemon's half
// is access.go. The secret lives in this module alone, as a key that cannot be
// exported; for the same reason the page never loads code after it has started.

const TOKEN_KEY = 'contextd.token';
const encoder = new TextEncoder();

/** @type {{token: string, page: string, secret: CryptoKey} | null} */
let grant = null;
/** Whether what answers on our port is known to be the daemon. */
let trusted = false;

/** The token, for as long as it is safe to send anything at all. */
export function token() {
  if (!grant || !trusted) throw new Error('The daemon is not connected.');
  return grant.token;
}

/** Stops all requests until resume succeeds: anyone may have the port now. */
export function distrust() {
  trusted = false;
}

/** Trades a one-time code for the token. @param {string} code */
export async function signInWithCode(code) {
  await accept(await post('/auth/code', { code }));
}

/** Signs in with the token that an earlier page left, and reports whether it was still good. */
export async function signInWithStoredToken() {
  const stored = localStorage.getItem(TOKEN_KEY);
  if (!stored) return false;
  return post('/auth/secret', {}, { Authorization: `Bearer ${stored}` }).then(accept).then(() => true, () => false);
}

/** Calls back when another tab has signed in. @param {() => void} callback */
export function onStoredToken(callback) {
  addEventListener('storage', (event) => event.key === TOKEN_KEY && callback());
}

/**
 * Gets the current token. Until the other side has proved that it knows the
 * secret, all it is told is a page id and a random number.
 * @returns {Promise<'resumed' | 'unreachable' | 'stranger'>}
 */
export async function resume() {
  if (!grant) return 'stranger';
  const { page, secret } = grant;
  const nonce = crypto.randomUUID();
  try {
    const { challenge, proof } = await post('/auth/challenge', { page, nonce });
    const statement = (/** @type {string} */ speaker) =>
      encoder.encode([speaker, `${location.hostname}:${location.port || 80}`, challenge, nonce].join('\n'));
    if (!(await crypto.subtle.verify('HMAC', secret, fromHex(String(proof)), statement('daemon')))) return 'stranger';
    const answer = toHex(await crypto.subtle.sign('HMAC', secret, statement('page')));
    await accept(await post('/auth/resume', { page, nonce, challenge, proof: answer }));
    return 'resumed';
  } catch {
    return 'unreachable';
  }
}

/** @param {{token: string, page: string, secret: string}} granted */
async function accept({ token, page, secret }) {
  const key = await crypto.subtle.importKey('raw', encoder.encode(secret), { name: 'HMAC', hash: 'SHA-256' }, false, ['sign', 'verify']);
  grant = { token, page, secret: key };
  trusted = true;
  localStorage.setItem(TOKEN_KEY, token);
}

/** @param {string} path @param {object} body @param {Record<string, string>} [headers] */
async function post(path, body, headers) {
  const response = await fetch(path, {
    method: 'POST', headers, body: JSON.stringify(body), redirect: 'error', signal: AbortSignal.timeout(10_000),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

/** @param {string} hex */
function fromHex(hex) {
  return Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}

/** @param {ArrayBuffer} bytes */
function toHex(bytes) {
  return Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, '0')).join('');
}
