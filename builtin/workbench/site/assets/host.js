// Runs a workflow in its tab, and gives it the part of Electron that it expects.

const page = /** @type {any} */ (globalThis);

const ipcRenderer = {
  /** @param {string} channel @param {unknown[]} args */
  async invoke(channel, ...args) {
    const response = await fetch("/.contextd/invoke", { method: "POST", body: JSON.stringify({ channel, args }) });
    return response.ok ? response.json() : { success: false, error: await response.text() };
  },
  // The workbench sends no events, but workflows subscribe as they mount.
  on: () => ipcRenderer,
  once: () => ipcRenderer,
  off: () => ipcRenderer,
  removeListener: () => ipcRenderer,
  removeAllListeners: () => ipcRenderer,
  /** @param {string} channel */
  send: (channel) => console.error(`The workbench has no channel "${channel}" to send on.`),
};

page.require = (/** @type {string} */ name) => {
  if (name === "electron") return { ipcRenderer };
  throw new Error(`require("${name}") is not available in the workbench: use a Python backend for that`);
};

/**
 * Tells the workbench how rendering went; an empty report means well.
 * @param {any} error
 * @param {string} [components] React's own stack, for an error that React raised.
 */
function fail(error, components) {
  let report = error instanceof Error ? (error.stack ?? String(error)) : `Uncaught ${error}`;
  if (components && !report.includes("/workflow.js:")) report += components;
  page.contextdRendered(report);
}

/** @param {Record<string, any>} exported */
function chooseComponent(exported) {
  const names = Object.keys(exported).filter((name) => /^\p{Lu}/u.test(name) && (typeof exported[name] === "function" || exported[name]?.$$typeof));
  const named = names.find((name) => name.endsWith("Window")) ?? (names.length === 1 ? names[0] : "");
  const component = exported.default ?? exported.contextdLocal ?? exported[named];
  if (!component) throw new Error("The file has no component: export one by default, or name it after the file");
  return component;
}

page.contextdMount = (/** @type {Record<string, any>} */ exported) => {
  const { React, ReactDOM } = page;
  const component = chooseComponent(exported);
  function Tab() {
    // The timer lets the workflow's effects, and the styles that they call for, finish first.
    React.useEffect(() => {
      const timer = setTimeout(() => page.contextdRendered(""));
      return () => clearTimeout(timer);
    }, []);
    return React.createElement(component);
  }
  ReactDOM.createRoot(document.getElementById("root"), {
    onUncaughtError(/** @type {unknown} */ error, /** @type {{componentStack?: string}} */ info) {
      console.error(error);
      fail(error, info.componentStack);
    },
  }).render(React.createElement(Tab));
};

const script = "/.contextd/workflow.js";
import(script).catch((error) => {
  console.error(error);
  fail(error);
});

export {};
