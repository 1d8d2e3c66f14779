// Gives every code block a Copy button. Streamlit's own goes with the setting that hides its unsafe CSV download.
// frame.py sets window.copyWords, in the page's language.
if (!window.watchingCodeBlocks) {
  const copy = async (block, button) => {
    const code = block.querySelector("code");
    if (navigator.clipboard) {
      await navigator.clipboard.writeText(code.textContent);
    } else {
      // A page that another computer serves over plain HTTP has no clipboard API.
      getSelection().selectAllChildren(code);
      document.execCommand("copy");
    }
    button.textContent = window.copyWords.copied;
    setTimeout(() => (button.textContent = window.copyWords.copy), 1500);
  };
  const addButtons = () => {
    for (const block of document.querySelectorAll(":is([data-testid=stCode], .ml-markdown pre):not(:has(.ml-copy))")) {
      const button = document.createElement("button");
      button.className = "ml-copy";
      button.textContent = window.copyWords.copy;
      button.onclick = () => copy(block, button);
      block.append(button);
    }
  };
  window.watchingCodeBlocks = new MutationObserver(addButtons);
  window.watchingCodeBlocks.observe(document.body, { childList: true, subtree: true });
  addButtons();
}
for (const button of document.querySelectorAll(".ml-copy")) button.textContent = window.copyWords.copy;
