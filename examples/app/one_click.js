// The second click of a double click could land on the next draft's button, once the first draft is gone.
window.oneClick ??= (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.stopPropagation();
};
window.addEventListener("click", window.oneClick, true);
