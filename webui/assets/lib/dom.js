// A view describes the whole of what it shows, with h(), each time anything
// changes. patch() then alters only what differs, which is why a live update
// keeps the focus, the selection, the scroll position and what is being typed.
// Strings only ever become text nodes, so no data can turn into markup.

/**
 * @typedef {{tag: string, props: Props, children: Child[]}} Tag
 * @typedef {Tag | string | number | boolean | null | undefined} Leaf
 * @typedef {Leaf | Children} Child
 * @typedef {{[index: number]: Child, length: number}} Children
 *
 * @typedef {Record<string, any>} Props Attributes, and: `key`, which tells an
 *   item of a list from its siblings; `on<event>` listeners, each followed by a
 *   redraw; `onmount(element)`, which may return a function to call on removal;
 *   and `onpatch(element)`, called after each redraw.
 *
 * @typedef {object} Mounted What is on the page, and what it was made from.
 * @property {Tag | string} source
 * @property {Element | Text} node
 * @property {Map<string, Mounted>} children
 * @property {(() => void) | void} [unmount]
 */

const SVG_TAGS = new Set(['svg', 'path', 'rect', 'circle', 'line']);
const HOOKS = new Set(['key', 'onmount', 'onpatch']);
/** What the user can change is a property; the attribute is only its default. */
const PROPERTIES = new Set(['value', 'checked']);
/** Control characters, and those that reorder the text around them. */
const INVISIBLE = /[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** @type {() => void} */
let draw = () => {};
let scheduled = false;

/** @param {string} tag @param {Props | null} [props] @param {Child[]} children @returns {Tag} */
export function h(tag, props, ...children) {
  return { tag, props: props ?? {}, children };
}

/** Keeps parent showing what describe returns. @param {Element} parent @param {() => Child} describe */
export function mount(parent, describe) {
  /** @type {Mounted} */
  const root = { source: '', node: parent, children: new Map() };
  draw = () => {
    /** @type {(() => void)[]} */
    const hooks = [];
    patchChildren(root, [describe()], hooks);
    for (const hook of hooks) hook();
  };
  draw();
}

/** Asks for the page to be described again before the next frame. */
export function redraw() {
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    draw();
  });
}

/** @param {string} text */
function visible(text) {
  return text.replace(INVISIBLE, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `‹U+${code.toString(16).toUpperCase().padStart(4, '0')}›`;
  });
}

/**
 * Names each child by its key, or else by its place. An absent child still
 * holds its place, so that what follows it is not rebuilt when it appears.
 * @param {Child[]} children @param {string} prefix @param {Map<string, Tag | string>} named
 */
function nameChildren(children, prefix, named) {
  children.forEach((child, index) => {
    if (Array.isArray(child)) nameChildren(child, `${prefix}${index}.`, named);
    else if (typeof child === 'string' || typeof child === 'number') named.set(`${prefix}${index}`, String(child));
    else if (child && typeof child === 'object') {
      const tag = /** @type {Tag} */ (child);
      const name = `${prefix}${tag.tag}${tag.props.key === undefined ? `@${index}` : `=${tag.props.key}`}`;
      named.set(named.has(name) ? `${name}@${index}` : name, tag);
    }
  });
  return named;
}

/** @param {Mounted} parent @param {Child[]} children @param {(() => void)[]} hooks */
function patchChildren(parent, children, hooks) {
  const wanted = nameChildren(children, '', new Map());
  for (const [name, old] of parent.children) {
    if (wanted.has(name)) continue;
    unmount(old);
    old.node.remove();
    parent.children.delete(name);
  }
  let next = parent.node.firstChild;
  for (const [name, source] of wanted) {
    let child = parent.children.get(name);
    if (!child) parent.children.set(name, (child = create(source, hooks)));
    patch(child, source, hooks);
    if (child.node === next) next = next.nextSibling;
    else parent.node.insertBefore(child.node, next);
  }
}

/** @param {Tag | string} source @param {(() => void)[]} hooks @returns {Mounted} */
function create(source, hooks) {
  if (typeof source === 'string') return { source: '', node: document.createTextNode(''), children: new Map() };
  const { tag, props } = source;
  const node = SVG_TAGS.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
  /** @type {Mounted} */
  const mounted = { source: h(tag), node, children: new Map() };
  if (props.onmount) hooks.push(() => (mounted.unmount = props.onmount(node)));
  return mounted;
}

/** @param {Mounted} mounted */
function unmount(mounted) {
  mounted.children.forEach(unmount);
  if (typeof mounted.unmount === 'function') mounted.unmount();
}

/** @param {Mounted} mounted @param {Tag | string} source @param {(() => void)[]} hooks */
function patch(mounted, source, hooks) {
  const old = mounted.source;
  if (old === source) return; // A view may keep a costly Tag and show it again for nothing.
  mounted.source = source;
  if (typeof source === 'string' || typeof old === 'string') {
    mounted.node.nodeValue = visible(String(source));
    return;
  }
  // An element without children is left to whoever fills it by hand.
  if (source.children.length || old.children.length) patchChildren(mounted, source.children, hooks);
  for (const name in old.props) if (!(name in source.props)) setProp(mounted, name, old.props[name], undefined);
  for (const name in source.props) setProp(mounted, name, old.props[name], source.props[name]);
  if (source.props.onpatch) hooks.push(() => source.props.onpatch(mounted.node));
}

/** @param {Mounted} mounted @param {string} name @param {any} old @param {any} value */
function setProp(mounted, name, old, value) {
  const element = /** @type {Element & Props} */ (mounted.node);
  if (HOOKS.has(name)) return;
  if (PROPERTIES.has(name) && element.localName !== 'option') {
    if (value !== undefined && element[name] !== value) element[name] = value;
  } else if (name.startsWith('on')) {
    if (Boolean(old) !== Boolean(value)) element[name] = value ? listener(mounted, name) : null;
  } else if (old !== value) {
    if (value === undefined || value === null) element.removeAttribute(name);
    else if (typeof value === 'boolean' && !name.startsWith('aria-')) element.toggleAttribute(name, value);
    else element.setAttribute(name, String(value));
  }
}

/** @param {Mounted} mounted @param {string} name */
function listener(mounted, name) {
  return (/** @type {Event} */ event) => {
    const result = /** @type {Tag} */ (mounted.source).props[name]?.(event);
    redraw();
    if (result instanceof Promise) result.finally(redraw);
  };
}
