// Reads from a JSON Schema just enough to describe its properties and to
// choose a control for each. Validation stays with the server.

import { asText, isObject, objectsIn } from './json.js';

const MAX_INDIRECTIONS = 8;

/**
 * @typedef {object} Parameter
 * @property {string} name
 * @property {boolean} required
 * @property {string} type a JSON type, or "any"
 * @property {string} description
 * @property {unknown} fallback its default
 * @property {Choice[]} choices its values, or for an array its items' values, when they can be listed
 *
 * @typedef {{value: unknown, label: string}} Choice
 */

/** The required ones first. @param {unknown} schema @returns {Parameter[]} */
export function parameters(schema) {
  const { properties, required } = resolve(schema, schema);
  return Object.entries(isObject(properties) ? properties : {}).map(([name, definition]) => {
    const property = resolve(definition, schema);
    const types = [property.type].flat().filter((type) => typeof type === 'string' && type !== 'null');
    const type = types.length === 1 ? types[0] : 'any';
    return {
      name, type,
      required: Array.isArray(required) && required.includes(name),
      description: asText(property.description ?? (property.title === name ? '' : property.title)),
      fallback: property.default ?? undefined,
      choices: choices(type === 'array' ? resolve(property.items, schema) : property),
    };
  }).sort((a, b) => Number(b.required) - Number(a.required));
}

/**
 * Sees through a local $ref, and through the "X or null" that Python's
 * generators write for every optional parameter.
 * @param {unknown} schema @param {unknown} root
 */
function resolve(schema, root) {
  let resolved = isObject(schema) ? schema : {};
  for (let i = 0; i < MAX_INDIRECTIONS; i++) {
    const { $ref, anyOf, allOf, ...own } = resolved;
    const branches = objectsIn(anyOf ?? allOf).filter((branch) => branch.type !== 'null');
    const inner = typeof $ref === 'string' ? follow($ref, root) : branches.length === 1 && branches[0];
    if (!isObject(inner)) break;
    resolved = { ...inner, ...own };
  }
  return resolved;
}

/** @param {string} pointer @param {any} root */
function follow(pointer, root) {
  if (!pointer.startsWith('#/')) return undefined;
  return pointer.split('/').slice(1).reduce((node, step) => node?.[step.replaceAll('~1', '/').replaceAll('~0', '~')], root);
}

/** @param {Record<string, any>} schema @returns {Choice[]} */
function choices(schema) {
  if (Array.isArray(schema.enum)) return schema.enum.map((value, i) => ({ value, label: asText(schema.enumNames?.[i] ?? value) || JSON.stringify(value) }));
  if (schema.type === 'boolean') return [true, false].map((value) => ({ value, label: String(value) }));
  const branches = objectsIn(schema.oneOf ?? schema.anyOf);
  if (!branches.every((branch) => 'const' in branch)) return [];
  return branches.map((branch) => ({ value: branch.const, label: asText(branch.title ?? branch.const) }));
}
