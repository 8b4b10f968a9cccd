for (const form of document.querySelectorAll(".disputes form")) {
  const filter = () => {
    const wanted = [...form.elements].map((select) => select.value).filter(Boolean);
    for (const section of form.closest(".disputes").querySelectorAll("section:has(.text)")) {
      const cards = [...section.querySelectorAll(".text")];
      const matching = cards.filter((card) => wanted.every((tag) => card.dataset.tags.split(" ").includes(tag)));
      cards.forEach((card) => card.classList.toggle("filtered", !matching.includes(card)));
      section.classList.toggle("filtering", wanted.length > 0);
      section.querySelector("[role=status]").textContent = wanted.length ? `The filter keeps ${matching.length} of ${cards.length}.` : "";
      section.querySelector("details")?.toggleAttribute("open", wanted.length > 0);
    }
  };
  form.addEventListener("change", filter);
  addEventListener("pageshow", filter); // a reload keeps what was chosen
}
