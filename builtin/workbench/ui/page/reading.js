// Reports on the page, changing nothing but how far it is scrolled.

const STYLES = ["display", "position", "color", "background-color", "font-size", "font-weight"];
const ATTRIBUTES = ["id", "role", "type", "name", "href", "aria-expanded", "aria-selected", "min", "max"];

/** @param {Query} query */
async function readElement(query) {
  const element = await patiently(() => onlyMatch(query));
  return {
    selector: selectorOf(element), tag: element.localName, visible: isVisible(element), enabled: isEnabled(element), bounds: boundsOf(element),
    text: shorten(textOf(element), 20000), value: valueIn(element), checked: checkedIn(element), label: labelsOf(element)[0],
  };
}

/** @param {{selector?: string, depth?: number, maxElements: number, includeStyles?: boolean, includeHidden?: boolean}} options */
async function readTree({ selector, depth = 0, maxElements, includeStyles, includeHidden }) {
  const shown = (/** @type {Element} */ e) => includeHidden || e.checkVisibility({ visibilityProperty: true }) || getComputedStyle(e).display === "contents";
  const ownText = (/** @type {Element} */ e) => tidy([...e.childNodes].filter((n) => n.nodeType === Node.TEXT_NODE).map((n) => n.textContent).join(" "));

  /** Skips boxes that only lay others out, so that depth is spent on what has meaning. @param {Element} parent @returns {Element[]} */
  function childrenOf(parent) {
    if (parent.matches("svg, select")) return [];
    return [...parent.children].filter((e) => shown(e) && !e.matches("script, style, template, svg[aria-hidden=true]")).flatMap((e) => {
      const plain = e.matches("div, span") && e.children.length && !ownText(e) && !e.matches("[role], [aria-label], [data-testid], [tabindex]");
      return plain && (!e.id || e.id === "root") && !includeStyles ? childrenOf(e) : [e];
    });
  }

  /** @param {Element} element @returns {Record<string, any>} */
  function describe(element) {
    const style = getComputedStyle(element);
    return {
      tag: element.localName, selector: selectorOf(element), label: labelsOf(element)[0],
      ...Object.fromEntries(ATTRIBUTES.filter((name) => element.hasAttribute(name)).map((name) => [name, shorten(element.getAttribute(name) ?? "", 200)])),
      value: valueIn(element) && shorten(valueIn(element) ?? "", 300), checked: checkedIn(element),
      disabled: !isEnabled(element) || undefined, hidden: !element.checkVisibility({ visibilityProperty: true }) || undefined,
      options: element instanceof HTMLSelectElement ? [...element.options].slice(0, 50).map(({ value, label }) => ({ value, text: label })) : undefined,
      ...(includeStyles && { bounds: boundsOf(element), styles: Object.fromEntries(STYLES.map((name) => [name, style.getPropertyValue(name)])) }),
    };
  }

  const roots = selector ? await patiently(() => someMatches({ selector })) : [document.body];
  const queue = roots.slice(0, maxElements).map((element) => ({ element, node: describe(element), level: 0 }));
  const nodes = queue.map(({ node }) => node);
  const cuts = new Set(roots.length > maxElements ? [`maxElements (${maxElements})`] : []);
  // Breadth first, so that a cut loses details and not the end of the page.
  for (const { element, node, level } of queue) {
    const children = childrenOf(element);
    const kept = children.slice(0, level < depth ? maxElements - queue.length : 0).map((e) => ({ element: e, node: describe(e), level: level + 1 }));
    queue.push(...kept);
    const cut = kept.length < children.length;
    node.text = shorten(cut || !children.length || ownText(element) ? textOf(element) : "", 300) || undefined;
    if (kept.length) node.children = kept.map((child) => child.node);
    if (cut) {
      node.omittedChildren = children.length - kept.length;
      cuts.add(level < depth ? `maxElements (${maxElements})` : `depth (${depth})`);
    }
  }
  const note = `Cut at ${[...cuts].join(" and ")}: raise that, or pass the selector of a node that has omittedChildren.`;
  return { title: document.title, viewport: { width: innerWidth, height: innerHeight }, nodes, truncated: cuts.size > 0, note: cuts.size ? note : undefined };
}

/** The part of the screen that shows an element. @param {string} selector */
function frameElementOf(selector) {
  return patiently(async () => {
    const element = onlyMatch({ selector });
    element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
    await nextFrame();
    const box = onScreen(element.getBoundingClientRect());
    if (!isVisible(element) || box.width < 1 || box.height < 1) throw new NotYet(() => `${mention(element)} is not visible`);
    return box;
  });
}

/** @param {{selector?: string, rules?: string[], tags?: string[]}} options */
async function audit({ selector, rules, tags }) {
  const axe = /** @type {any} */ (globalThis).axe;
  const known = axe.getRules();
  const unknown = [
    ...(rules ?? []).filter((id) => !known.some((/** @type {any} */ rule) => rule.ruleId === id)),
    ...(tags ?? []).filter((tag) => !axe.getRules([tag]).length),
  ];
  // Left to axe, a misspelt tag would run no rule, and so find no fault.
  if (unknown.length) throw `axe-core has no rule or tag ${unknown.join(", ")}; rules are like image-alt, and tags like wcag2aa`;
  const tagged = tags?.length ? axe.getRules(tags).map((/** @type {any} */ rule) => rule.ruleId) : [];
  const only = rules?.length ? { type: "rule", values: [...rules, ...tagged] } : { type: "tag", values: tags };
  const context = selector ? await patiently(() => someMatches({ selector })) : document;
  const report = await axe.run(context, { iframes: false, resultTypes: ["violations"], ...(only.values?.length && { runOnly: only }) });
  return {
    passes: report.passes.length,
    incomplete: report.incomplete.map((/** @type {any} */ rule) => rule.id),
    violations: report.violations.map((/** @type {any} */ { id, impact, help, helpUrl, nodes }) => ({
      id, impact, help, helpUrl, count: nodes.length,
      nodes: nodes.slice(0, 10).map((/** @type {any} */ node) => ({ selector: node.target.join(" "), html: shorten(node.html, 200), fix: node.failureSummary })),
    })),
  };
}
