// All that the reader has chosen. Menus and what they show are both drawn from it, so they cannot disagree.

const state = {
  stratum: byId("strata")?.options[0].value ?? null,
  // The latest choice first. Each menu shows the first that it offers.
  choices: [],
  search: "",
  filter: "all",
  leastEffect: "",
  // The table and row that were chosen.
  chosen: null,
  colourBy: null,
  component: 1,
  ...history.state,
};
const views = [];

// Back then returns to the page as it was left.
function remember() {
  try {
    history.replaceState(state, "");
  } catch {
    // Safari limits how often; the next change is remembered instead.
  }
}

function update(changes = {}) {
  Object.assign(state, changes);
  remember();
  views.forEach((show) => show());
}

// Updates without moving the control that the reader is using.
function updateFrom(control, changes) {
  const top = control.getBoundingClientRect().top;
  update(changes);
  window.scrollBy(0, control.getBoundingClientRect().top - top);
}

const preferring = (...names) => [...new Set([...names.filter((name) => name !== null), ...state.choices])];
const preferred = (offered) => state.choices.find((name) => offered.includes(name)) ?? offered[0];
const isShown = (part) => !part.closest("[hidden]");

function startMenus() {
  const strata = byId("strata");
  strata?.addEventListener("change", () => {
    const section = [...document.querySelectorAll("section")].find((one) => one.getBoundingClientRect().bottom > 100);
    updateFrom(section, { stratum: strata.value });
  });
  views.push(() => {
    if (strata) strata.value = state.stratum;
    for (const part of document.querySelectorAll("[data-stratum]")) part.hidden = part.dataset.stratum !== state.stratum;
  });
  for (const menu of document.querySelectorAll("select.choices")) {
    const figures = menu.closest(".part").querySelectorAll("[data-choice]");
    menu.addEventListener("change", () => updateFrom(menu, { choices: preferring(menu.value) }));
    views.push(() => {
      menu.value = preferred([...menu.options].map((option) => option.value));
      figures.forEach((figure) => (figure.hidden = figure.dataset.choice !== menu.value));
    });
  }
  // A browser may put its own memory back into the controls.
  window.addEventListener("pageshow", () => setTimeout(update));
  window.addEventListener("popstate", () => setTimeout(update));
}
