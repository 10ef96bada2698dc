// Every view has a URL of the form #/view/item?query. A URL only ever selects
// what is shown: anyone can link to one, so none runs or starts anything.

/** @typedef {{view: string, item: string, query: URLSearchParams}} Route */

/** @returns {Route} */
export function currentRoute() {
  const [, view = '', item = '', query = ''] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this does not throw on a mistyped escape.
  return { view, item: new URLSearchParams(`item=${item}`).get('item') ?? '', query: new URLSearchParams(query) };
}

/** Makes "?a=b" from the values that are set. @param {Record<string, string | undefined>} values */
export function queryString(values) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) if (value) query.set(name, value);
  return query.size ? `?${query}` : '';
}

/** @param {string} view @param {string | number} [item] @param {Record<string, string | undefined>} [query] */
export function link(view, item = '', query = {}) {
  return `#/${view}${item === '' ? '' : `/${encodeURIComponent(item)}`}${queryString(query)}`;
}

/** Changes the query without adding to the history. @param {Record<string, string>} changes */
export function setQuery(changes) {
  const { view, item, query } = currentRoute();
  history.replaceState(null, '', link(view, item, { ...Object.fromEntries(query), ...changes }));
}

/** Removes from the address what `contextd ui` put there, and returns it. */
export function takeInvitation() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const code = fragment.get('code');
  if (!location.hash.startsWith('#code=') || !code) return null;
  history.replaceState(null, '', link(fragment.get('view') ?? 'servers'));
  return { code, root: fragment.get('root') };
}
