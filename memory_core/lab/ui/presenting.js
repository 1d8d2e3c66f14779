// Moves the walkthrough with a clicker or the keyboard, by pressing the hidden buttons that walkthrough_steps.py draws.
// That file sets window.stepShown and window.lastStep, and runs this again when the step or the conversation changes.

// Each step starts at the top of the page.
document.querySelector('[data-testid="stMain"], [data-testid="stAppScrollToBottomContainer"]')?.scrollTo(0, 0);
// A list that has the focus would swallow the clicker's keys.
window.releaseKeys ??= () => {
  const listHasFocus = document.activeElement?.closest(".stSelectbox");
  if (listHasFocus && location.pathname.endsWith("walkthrough")) document.activeElement.blur();
};
window.releaseKeysOnPick ??= (event) => {
  if (event.target.closest('[role="option"]')) setTimeout(window.releaseKeys, 100);
};
document.addEventListener("click", window.releaseKeysOnPick, true);
window.releaseKeys();

// Streamlit merges presses that come during a rerun, so the step to reach is counted here and asked for until it shows.
window.reachStep ??= () => {
  if (window.stepWanted === window.stepShown && document.querySelector('[data-test-script-state="notRunning"]')) {
    window.stepWanted = undefined;
  }
  if (window.stepWanted === undefined) return;
  if (window.stepWanted !== window.stepShown) document.querySelector(`.st-key-repeat-to-${window.stepWanted} button`)?.click();
};
window.countKey ??= (event) => {
  const by = { PageDown: 1, ArrowRight: 1, PageUp: -1, ArrowLeft: -1 }[event.key];
  if (!by || !document.querySelector(".st-key-clicker")) return;
  if (event.key.startsWith("Arrow") && event.target.closest("input, textarea, [role=slider]")) return;
  event.preventDefault();
  window.stepWanted = Math.min(Math.max((window.stepWanted ?? window.stepShown) + by, 1), window.lastStep);
  document.querySelector(`.st-key-repeat-to-${window.stepWanted} button`)?.click();
};
// A real click, such as on Next, takes over from the keys.
window.dropWanted ??= (event) => {
  if (event.isTrusted) window.stepWanted = undefined;
};
document.addEventListener("keydown", window.countKey, true);
document.addEventListener("click", window.dropWanted, true);
window.reachStep();
