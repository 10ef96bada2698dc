// Finds the one element that an action is meant for.

/** @typedef {{selector?: string, text?: string}} Query */

const PATIENCE_MS = 2000;

/** A failure that time may cure. It is worded only if it lasts, since that costs more than looking. */
class NotYet {
  /** @param {() => string} explain */
  constructor(explain) {
    this.explain = explain;
  }
}

/** Resolves after the next paint, or soon if the page is not being painted. */
function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 100);
  });
}

/** @template T @param {() => T | Promise<T>} attempt @returns {Promise<T>} */
async function patiently(attempt) {
  const deadline = performance.now() + PATIENCE_MS;
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (failure) {
      if (!(failure instanceof NotYet)) throw failure;
      // On a busy machine, one try can use up all the time.
      if (performance.now() > deadline && tries > 3) throw failure.explain();
    }
    await new Promise((resolve) => setTimeout(resolve, 40));
  }
}

/** @param {string} selector */
function selectAll(selector) {
  try {
    return [...document.querySelectorAll(selector)];
  } catch {
    throw `${selector} is not a CSS selector; to find an element by its words, use text`;
  }
}

/**
 * The best matches for some words: whole before partial, and what is written before what is only a label.
 * @param {Element[]} elements @param {string} text
 */
function withText(elements, text) {
  const wanted = tidy(text).toLowerCase();
  // innerText is dear, so textContent rules most elements out first.
  const squeezed = wanted.replaceAll(" ", "");
  const written = elements.filter((e) => e.localName === "input" || (e.textContent ?? "").toLowerCase().replace(/\s/g, "").includes(squeezed));
  const tiers = [
    () => written.filter((e) => textOf(e) === tidy(text)),
    () => written.filter((e) => textOf(e).toLowerCase() === wanted),
    () => elements.filter((e) => labelsOf(e).some((label) => label.toLowerCase() === wanted)),
    () => written.filter((e) => textOf(e).toLowerCase().includes(wanted)),
  ];
  for (const tier of tiers) {
    const matches = tier();
    const around = new Set();
    for (const match of matches) for (let e = match.parentElement; e && !around.has(e); e = e.parentElement) around.add(e);
    if (matches.length) return matches.filter((match) => !around.has(match));
  }
  return [];
}

/** Every element that fits; hidden ones only if no visible one does. @param {Query} query */
function matchesOf({ selector, text }) {
  const pool = selectAll(selector || "body :not(script, style, template, option)");
  const among = (/** @type {Element[]} */ elements) => (text ? withText(elements, text) : elements);
  const open = selector ? [] : selectAll("option");
  let matches = among([...pool, ...open].filter(isVisible));
  if (!matches.length) matches = among(pool);
  if (selector) return matches;
  // Of a heading and a button that say the same, the button is meant.
  const controls = [...new Set(matches.flatMap((match) => match.closest(INTERACTIVE) ?? []))];
  return controls.length ? controls : matches;
}

/** The visible elements whose names share most letter pairs with the query. @param {Query} query */
function nearest({ selector, text }) {
  const pairs = (/** @type {string} */ s) => new Set([...s.toLowerCase()].map((c, i, all) => c + all[i + 1]));
  const wanted = pairs(text || (selector ?? "").replace(/^[#.]/, ""));
  const likeness = (/** @type {string} */ name) => {
    const own = pairs(name);
    return own.intersection(wanted).size / (own.size + wanted.size);
  };
  return selectAll(`body :is(${INTERACTIVE}, [id], h1, h2, h3, label, :not(:has(*)))`).slice(0, 3000).filter(isVisible)
    .map((element) => {
      const names = [element.getAttribute("id") ?? "", textOf(element).slice(0, 80), ...labelsOf(element)];
      return { element, score: Math.max(...names.map(likeness)) + (element.matches(INTERACTIVE) ? 0.05 : 0) };
    })
    .sort((a, b) => b.score - a.score).slice(0, 5).map(({ element }) => element);
}

/** @param {Query} query */
const wording = ({ selector, text }) => [selector, text && `the text "${text}"`].filter(Boolean).join(" with ");

/** @param {Query} query */
function someMatches(query) {
  const matches = matchesOf(query);
  if (!matches.length) throw new NotYet(() => `nothing matches ${wording(query)}; the nearest are:${mentionAll(nearest(query)) || " none, as the page is empty"}`);
  return matches;
}

/** @param {Query} query */
function onlyMatch(query) {
  const matches = someMatches(query);
  if (matches.length > 1) throw `${matches.length} elements match ${wording(query)}; use the selector of one:${mentionAll(matches)}`;
  return matches[0];
}

/** @param {Element} element */
function requireUsable(element) {
  if (!isVisible(element)) throw new NotYet(() => `${mention(element)} is not visible`);
  if (!isEnabled(element)) throw new NotYet(() => `${mention(element)} is disabled`);
}

/** The part of a box that is on the screen. @param {DOMRect} box */
function onScreen(box) {
  const x = Math.max(box.left, 0), y = Math.max(box.top, 0);
  return { x, y, width: Math.min(box.right, innerWidth) - x, height: Math.min(box.bottom, innerHeight) - y };
}

/** Scrolls to an element, and finds the point at which a click would reach it. @param {Element} element */
async function pointOn(element) {
  // A styled checkbox is often hidden behind its label.
  const labels = [.../** @type {HTMLInputElement} */ (element).labels ?? []];
  if (!isVisible(element) && isEnabled(element) && element.matches("[type=checkbox], [type=radio]")) element = labels.find(isVisible) ?? element;
  requireUsable(element);
  /** @type {Element | null} */
  let hit = null;
  for (const block of /** @type {const} */ (["nearest", "center"])) {
    element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    const before = element.getBoundingClientRect();
    await nextFrame();
    const after = element.getBoundingClientRect();
    if (Math.hypot(after.x - before.x, after.y - before.y) > 3) throw new NotYet(() => `${mention(element)} keeps moving`);
    // The first line of a wrapped link, since the middle of its box may be empty.
    const box = onScreen([...element.getClientRects()].find((line) => line.width && line.height) ?? after);
    const x = box.x + box.width / 2, y = box.y + box.height / 2;
    hit = document.elementFromPoint(x, y);
    if ([element, ...labels].some((own) => own.contains(hit))) return { x, y };
  }
  const cover = hit;
  throw new NotYet(() => `${mention(element)} is ${cover ? `covered by ${mention(cover)}` : "off the screen"}`);
}
