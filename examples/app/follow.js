// Keeps the containers named by `keys` in view while Streamlit draws them, until the user takes over.
window.following?.abort();
const { signal } = (window.following = new AbortController());
const show = () => {
  for (const key of keys) document.querySelector(`.st-key-${key}`)?.scrollIntoView({ block: "nearest" });
};
const changes = new MutationObserver(show);
changes.observe(document.querySelector('[data-testid="stMain"]'), { childList: true, subtree: true });
signal.onabort = () => changes.disconnect();
for (const type of ["wheel", "pointerdown", "keydown"]) {
  window.addEventListener(type, () => window.following.abort(), { capture: true, passive: true, signal });
}
show();
