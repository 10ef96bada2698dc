// A call as a command line.

/** @param {{root: string, server: string, name: string}} call @param {Record<string, unknown>} values */
export function callCommand({ root, server, name }, values) {
  const words = ['contextd', 'call', '--server', server];
  if (root) words.push('--repo-root', root);
  if (name.startsWith('-')) words.push('--');
  return [...words, name, JSON.stringify(values)].map(shellWord).join(' ');
}

/** One word of a POSIX shell command, safe to paste into a terminal. @param {string} word */
function shellWord(word) {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  if (!/[\0-\x1f\x7f-\x9f]/.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  const escape = (/** @type {string} */ character) =>
    Array.from(new TextEncoder().encode(character), (byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  return `$'${word.replace(/[\0-\x1f\x7f-\x9f'\\!]/g, escape)}'`;
}
