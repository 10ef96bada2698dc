// The window around the tabs. The workbench owns the state: this draws it, and reports clicks.

/** @typedef {{name: string, color?: string, shapes?: {path: string, opacity?: string}[]}} Label */
/** @typedef {Label & {id: string, active: boolean, problem?: string}} Tab */

const page = /** @type {any} */ (globalThis);
const byID = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const ask = (/** @type {string} */ action, target = "") => page.contextdAsk(JSON.stringify({ action, target }));

/** @type {Map<string, HTMLIFrameElement>} */
const frames = new Map();
/** @type {Tab | undefined} */
let active;

/** @param {Label} label @param {() => void} onclick */
function nameButton({ name, color, shapes }, onclick) {
  const svg = "http://www.w3.org/2000/svg";
  const icon = document.createElementNS(svg, "svg");
  icon.setAttribute("viewBox", "0 0 256 256");
  icon.style.color = color ?? "";
  for (const { path, opacity } of shapes ?? [{ path: "M72 72h112v112H72z", opacity: "0.6" }]) {
    const shape = icon.appendChild(document.createElementNS(svg, "path"));
    shape.setAttribute("d", path);
    shape.setAttribute("opacity", opacity ?? "1");
  }
  const button = Object.assign(document.createElement("button"), { className: "name", title: name, onclick });
  button.append(icon, Object.assign(document.createElement("span"), { textContent: name }));
  return button;
}

/** @param {Tab} tab */
function tabElement(tab) {
  const element = document.createElement("div");
  element.className = `tab${tab.active ? " active" : ""}${tab.problem ? " failed" : ""}`;
  element.onauxclick = (event) => event.button === 1 && ask("close", tab.id);
  const shut = Object.assign(document.createElement("button"), { className: "shut", textContent: "×", ariaLabel: `Close ${tab.name}` });
  shut.onclick = () => ask("close", tab.id);
  element.append(nameButton(tab, () => ask("switch", tab.id)), shut);
  return element;
}

function showActiveFrame() {
  for (const [id, frame] of frames) {
    frame.style.visibility = id === active?.id ? "" : "hidden";
    if (id === active?.id && document.activeElement !== frame) frame.focus();
  }
}

page.workbench = {
  /** @param {Tab[]} tabs */
  render(tabs) {
    active = tabs.find((tab) => tab.active);
    document.title = active ? `${active.name} – Workbench` : "Workbench";
    byID("tabs").replaceChildren(...tabs.map(tabElement));
    const problem = byID("problem");
    problem.hidden = !active?.problem;
    problem.children[0].textContent = `${active?.name} has a problem`;
    problem.children[1].textContent = active?.problem ?? "";
    showActiveFrame();
  },

  /** Gives a tab a new frame, and resolves once that has loaded. @param {string} id @param {string} url */
  mount(id, url) {
    page.workbench.unmount(id);
    const frame = document.createElement("iframe");
    // Everything but allow-top-navigation: a tab may not replace the window.
    frame.sandbox.value = "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-popups-to-escape-sandbox allow-downloads allow-pointer-lock";
    frame.allow = "autoplay; camera; clipboard-read; clipboard-write; display-capture; fullscreen; geolocation; microphone; midi; local-network-access";
    frame.src = url;
    frames.set(id, frame);
    byID("frames").append(frame);
    showActiveFrame();
    return new Promise((resolve) => frame.addEventListener("load", () => resolve(true), { once: true }));
  },

  /** @param {string} id */
  unmount(id) {
    frames.get(id)?.remove();
    frames.delete(id);
  },

  /** Fills the menu of what can be opened. @param {(Label & {path: string})[]} entries */
  offer(entries) {
    const choose = (/** @type {string} */ path) => {
      byID("menu").hidePopover();
      ask("open", path);
    };
    byID("menu").replaceChildren(...entries.map((entry) => nameButton(entry, () => choose(entry.path))));
  },
};

byID("add").onclick = () => ask("offer");
byID("reload").onclick = () => ask("reload", active?.id);
byID("close").onclick = () => ask("close", active?.id);
// A click in a tab does not reach this document, so the menu would stay open.
addEventListener("blur", () => byID("menu").hidePopover());
ask("loaded");

export {};
