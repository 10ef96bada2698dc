// URI templates (RFC 6570), for the string values that a form gives.

const EXPRESSION = /\{([+#./;?&]?)([^}]*)\}/g;

/** What each operator puts first, and between values. @type {Record<string, [string, string]>} */
const OPERATORS = {
  '': ['', ','], '+': ['', ','], '#': ['#', ','], '.': ['.', '.'], '/': ['/', '/'], ';': [';', ';'], '?': ['?', '&'], '&': ['&', '&'],
};

/** @param {string} list */
function specifiers(list) {
  return list.split(',').map((specifier) => {
    const [name, length] = specifier.replace(/\*$/, '').split(':');
    return { name, length: length ? Number(length) : Infinity };
  });
}

/** Those in the query may be left out. @param {string} template */
export function variables(template) {
  return [...template.matchAll(EXPRESSION)].flatMap(([, operator, list]) =>
    specifiers(list).map(({ name }) => ({ name, required: operator === '' || operator === '+' })));
}

/** @param {string} template @param {Record<string, unknown>} values */
export function expand(template, values) {
  return template.replace(EXPRESSION, (_, /** @type {string} */ operator, /** @type {string} */ list) => {
    const [first, separator] = OPERATORS[operator];
    const parts = specifiers(list).filter(({ name }) => Object.hasOwn(values, name)).map(({ name, length }) => {
      const text = [...String(values[name])].slice(0, length).join('');
      const encoded = /[+#]/.test(operator)
        ? encodeURI(text).replace(/%25([0-9a-f]{2})/gi, '%$1').replaceAll('%5B', '[').replaceAll('%5D', ']')
        : encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
      return /[;?&]/.test(operator) ? `${name}=${encoded}` : encoded;
    });
    return parts.length ? first + parts.join(separator) : '';
  });
}
