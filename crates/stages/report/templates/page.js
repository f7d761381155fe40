// Saving files, and the menus that choose a comparison.
"use strict";

function save(name, type, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

document.addEventListener("click", (event) => {
  const figure = event.target.closest("button.save")?.closest("figure");
  if (!figure) return;
  const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
  save(`${figure.dataset.file}.svg`, "image/svg+xml", svg);
});

const menus = new Map();

// A choice made in one menu holds in every menu that offers it.
function addMenu(menu, show) {
  menus.set(menu, show);
  show();
  menu.addEventListener("change", () => {
    const top = menu.getBoundingClientRect().top;
    for (const [other, showOther] of menus) {
      if (![...other.options].some((option) => option.value === menu.value)) continue;
      other.value = menu.value;
      showOther();
    }
    window.scrollBy(0, menu.getBoundingClientRect().top - top);
  });
}

for (const menu of document.querySelectorAll("select.choices")) {
  const figures = menu.closest("section").querySelectorAll("[data-choice]");
  addMenu(menu, () => figures.forEach((figure) => (figure.hidden = figure.dataset.choice !== menu.value)));
}
