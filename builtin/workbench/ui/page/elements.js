// Describes elements. The scripts of this folder share one scope, in the tab's page.

const INTERACTIVE = "a[href], button, input, select, textarea, summary, option, [role=button], [role=link], [role=tab], [role=option], [role^=menuitem], " +
  "[role=checkbox], [role=radio], [role=switch], [role=combobox], [role=slider], [contenteditable=''], [contenteditable=true]";

/** @param {string | null | undefined} text */
const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();

/** @param {string} text @param {number} most */
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most).toWellFormed()}… (${text.length} characters)` : text);

/** @param {Element} element */
function isVisible(element) {
  const { width, height } = element.getBoundingClientRect();
  return width > 0 && height > 0 && element.checkVisibility({ visibilityProperty: true });
}

/** @param {Element} element */
const isEnabled = (element) => !element.closest("[aria-disabled=true], button:disabled") && !element.matches(":disabled");

/** What a person reads on an element. @param {Element} element */
function textOf(element) {
  if (element instanceof HTMLSelectElement) return tidy(element.selectedOptions[0]?.label);
  if (element instanceof HTMLInputElement) return ["button", "submit", "reset"].includes(element.type) ? element.value : "";
  return tidy(element instanceof HTMLElement ? element.innerText : element.textContent);
}

/** The other names that an element goes by. @param {Element} element */
function labelsOf(element) {
  const labels = [.../** @type {HTMLInputElement} */ (element).labels ?? []].map((label) => label.innerText);
  const referred = (element.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => document.getElementById(id)?.textContent);
  const attributes = ["aria-label", "placeholder", "title", "alt"].map((name) => element.getAttribute(name));
  return [...labels, ...referred, ...attributes].map(tidy).filter(Boolean);
}

/** A selector that matches this element alone. @param {Element} element @returns {string} */
function selectorOf(element) {
  const tag = CSS.escape(element.localName);
  const id = element.getAttribute("id");
  const own = ["data-testid", "name", "aria-label"].filter((name) => element.hasAttribute(name))
    .map((name) => `${tag}[${name}="${CSS.escape(element.getAttribute(name) ?? "").replaceAll("\\ ", " ")}"]`);
  const unique = [...(id ? [`#${CSS.escape(id)}`] : []), ...own, tag].find((selector) => document.querySelectorAll(selector).length === 1);
  if (unique || !element.parentElement) return unique ?? ":root";
  const twins = [...element.parentElement.children].filter((sibling) => sibling.localName === element.localName);
  return `${selectorOf(element.parentElement)} > ${tag}${twins.length > 1 ? `:nth-of-type(${twins.indexOf(element) + 1})` : ""}`;
}

/** @param {Element} element */
function valueIn(element) {
  if (element instanceof HTMLInputElement && element.type === "password") return "•".repeat(element.value.length);
  if (element.matches("input, textarea, select, option, progress, meter")) return String(/** @type {HTMLInputElement} */ (element).value);
  return element.getAttribute("aria-valuenow") ?? undefined;
}

/** @param {Element} element */
function checkedIn(element) {
  if (element.matches("input[type=checkbox], input[type=radio]")) return element.matches(":checked");
  return element.ariaChecked === null ? undefined : element.ariaChecked === "true";
}

/** @param {Element} element */
function boundsOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: Math.round(x), y: Math.round(y), width: Math.round(width), height: Math.round(height) };
}

/** One line about an element, for a message. @param {Element} element */
function mention(element) {
  const name = shorten(textOf(element) || (labelsOf(element)[0] ?? ""), 60);
  return `${selectorOf(element)}${name ? ` "${name}"` : ""}${isVisible(element) ? "" : " (hidden)"}`;
}

/** @param {Element[]} elements */
function mentionAll(elements) {
  const lines = elements.slice(0, 8).map((element) => `\n  ${mention(element)}`);
  return lines.join("") + (elements.length > 8 ? `\n  and ${elements.length - 8} more` : "");
}
