// What only the browser's tab can do: hold the token of its work, keep its address true, and suit a phone.
const STORE = "fusion_lab", BROWSER = "fusion_lab_browser";

// The key that all of this browser's tabs share, on the user's own computer.
function browserKey() {
  try {
    return localStorage.getItem(BROWSER);
  } catch {
    return null;
  }
}

function remembered() {
  try {
    return JSON.parse(sessionStorage.getItem(STORE));
  } catch {
    return null;
  }
}

function closeMenuAfterChoice(event) {
  if (event.target.closest?.('[data-testid="stSidebarNavLink"]') && matchMedia("(max-width: 48rem)").matches) {
    const open = '[data-testid="stSidebar"][data-collapsed="false"] [data-testid="stSidebarCollapseButton"] button';
    setTimeout(() => document.querySelector(open)?.click(), 50);
  }
}

// A remedy's finding goes when it is pressed, and the next one's button moves under the pointer.
function ignoreSecondClick(event) {
  if (event.detail > 1 && event.target.closest?.('[class*="st-key-remedy_"], [class*="st-key-confirm_"]')) {
    event.stopPropagation();
  }
}

// For as long as the page lives, since a choice may come while this script is being drawn anew.
document.addEventListener("click", closeMenuAfterChoice, true);
document.addEventListener("click", ignoreSecondClick, true);

export default function ({ data, setStateValue }) {
  const held = remembered();
  const phone = matchMedia("(max-width: 640px)");
  phone.onchange = () => setStateValue("narrow", phone.matches);
  if (phone.matches !== data.narrow) phone.onchange();
  const otherKey = data.browser && browserKey() && browserKey() !== data.browser;
  if (!data.settled && (data.token === null || (held && held.token !== data.token) || otherKey)) {
    setStateValue("held", { ...held, browser: browserKey(), answers: data.asking });
    return;
  }
  if (data.query !== null && location.search.slice(1) !== data.query) {
    history.replaceState(history.state, "", location.pathname + (data.query && "?" + data.query));
  }
  try {
    sessionStorage.setItem(STORE, JSON.stringify({ token: data.token, had_work: data.had_work, gone: data.reload }));
    if (data.browser) localStorage.setItem(BROWSER, data.browser);
    // It names nobody. It only tells the server to wait for the token before it draws a page.
    document.cookie = `${data.cookie}=1; path=/; SameSite=Strict; max-age=31536000`;
    if (data.reload) location.reload();
  } catch {
    // A browser that allows no storage starts afresh after a refresh.
  }
  return () => {
    phone.onchange = null;
  };
}
