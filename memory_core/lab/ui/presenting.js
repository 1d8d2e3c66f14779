// Runs when the step or the conversation changes.
document.querySelector('[data-testid="stMain"], [data-testid="stAppScrollToBottomContainer"]')?.scrollTo(0, 0);
// A list that has the focus would swallow the clicker's keys.
window.releaseKeys ??= () => location.pathname.endsWith("walkthrough") && document.activeElement?.closest(".stSelectbox") && document.activeElement.blur();
window.releaseKeysOnPick ??= (event) => event.target.closest('[role="option"]') && setTimeout(window.releaseKeys, 100);
document.addEventListener("click", window.releaseKeysOnPick, true);
window.releaseKeys();
