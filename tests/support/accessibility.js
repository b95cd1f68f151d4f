// Run in the browser by accessibility.py. The first of `pages` is loaded, and the rest take its place.
async ([pages, isWide]) => {
  const CONTROLS = "a, button, input, select, textarea, summary, [tabindex]:not(main)";
  const BY_THEME = { runOnly: ["color-contrast", "link-in-text-block"] };
  const BUT_COLOURS = { rules: { "color-contrast": { enabled: false } } }; // much the slowest rule
  const faults = [];

  async function* axeFaults(root, choice) {
    const options = { resultTypes: ["violations"], preload: false, selectors: false };
    const { violations } = await axe.run(root, { ...options, ...choice });
    for (const rule of violations) {
      const serious = rule.nodes.filter((node) => ["serious", "critical"].includes(node.impact));
      for (const node of serious) yield `${rule.id}: ${node.html.slice(0, 120)}`;
    }
  }

  // Whatever shows a pointer, or answers a click, must take the focus in its turn and show it.
  function keyboardFault(element) {
    if (element.matches("details > *")) element.parentElement.open = true;
    if (element.disabled || !element.checkVisibility({ visibilityProperty: true })) return;
    if (!element.matches(CONTROLS)) {
      if (element.closest(`label, ${CONTROLS}`)) return;
      const hasHandler = element.getAttributeNames().some((name) => name.endsWith("click"));
      return (hasHandler || getComputedStyle(element).cursor === "pointer") && "only for a mouse";
    }
    element.focus({ preventScroll: true });
    if (document.activeElement !== element || element.tabIndex !== 0) return "not reached by Tab";
    const { outlineStyle, outlineWidth } = getComputedStyle(element);
    return (outlineStyle === "none" || !parseFloat(outlineWidth)) && "no visible focus";
  }

  for (const page of pages) {
    const say = (fault) => faults.push([fault, page.path]);
    const isFirst = page === pages[0];
    if (!isFirst) {
      const next = new DOMParser().parseFromString(page.html, "text/html");
      document.querySelector("main").replaceWith(next.querySelector("main"));
      dispatchEvent(new Event("pageshow"));
    }
    // A long table or list repeats itself.
    for (const extra of document.querySelectorAll("tbody > :nth-child(n+6), option:nth-child(n+6)")) {
      if (!page.isNovel || extra.matches("option")) extra.remove();
    }
    const html = document.documentElement;
    const root = isFirst ? html : document.querySelector("main");
    if (!isWide && html.scrollWidth > innerWidth) say(`${page.path} scrolls sideways on a phone`);
    for (const element of root.querySelectorAll("*")) {
      const fault = keyboardFault(element);
      if (fault) say(`${fault}: ${element.outerHTML.slice(0, 120)}`);
    }
    document.activeElement.blur();
    const choice = isFirst ? {} : isWide ? BY_THEME : BUT_COLOURS;
    for await (const fault of axeFaults(root, choice)) say(fault);
    if (isWide && html.hasAttribute("x-data")) {
      html.classList.add("dark");
      for await (const fault of axeFaults(root, BY_THEME)) say(`in the dark theme, ${fault}`);
      html.classList.remove("dark");
    }
  }
  return faults;
}
