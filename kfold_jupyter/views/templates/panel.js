// What the stock widgets cannot do. `this` is an image as wide as the panel.
const NARROW = 560;
let root;

new ResizeObserver(() => {
  if (!this.offsetWidth) return;
  if (!root) listen((root = this.closest(".kf-live")));
  const narrow = root.querySelector(".kf-narrow input");
  if (narrow && narrow.checked !== this.offsetWidth < NARROW) narrow.click();
}).observe(this);

function listen() {
  window.addEventListener("keydown", (window.kfKeepPlainKeys ??= keepPlainKeys), true);
  root.addEventListener("click", beforeClick, true);
}

// The notebook takes plain keys for commands, such as X to cut the cell.
function keepPlainKeys(event) {
  const runsCell = event.key === "Enter" && event.shiftKey;
  const isCommand = event.ctrlKey || event.metaKey || event.key === "Escape" || runsCell;
  if (event.target.closest?.(".kf-live")) {
    event.target.toggleAttribute("data-lm-suppress-shortcuts", !isCommand);
  }
}

function beforeClick(event) {
  // By the second click of a double click, another button may stand in this one's place.
  if (event.detail > 1 && event.target.closest(".kf-once")) event.stopPropagation();
  if (event.target.closest(".kf-download")) root.dataset.downloads = "";
  if (event.target.closest(".widget-upload")) limitUpload();
}

// The server drops the connection over a large message, so the size is checked here. The
// widget's file input is not in the page, and shows itself only by being clicked.
function limitUpload() {
  HTMLInputElement.prototype.click = function () {
    this.addEventListener("change", refuseLargeFile, true);
    HTMLElement.prototype.click.call(this);
  };
  setTimeout(() => delete HTMLInputElement.prototype.click);
}

function refuseLargeFile(event) {
  const most = Number(root.querySelector("[data-most-bytes]").dataset.mostBytes);
  const isLarge = event.target.files[0]?.size > most;
  root.querySelector(".kf-too-large").hidden = !isLarge;
  if (isLarge) event.stopImmediatePropagation();
}
