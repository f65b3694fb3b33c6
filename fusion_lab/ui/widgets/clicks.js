// Reports where each click or tap fell between a chart's axes, as shares of the way across and up.
const MOST_PIXELS_MOVED = 10; // further is a drag
const MOST_CLICKS_SENT = 50;

const charts = new Map();
let press = null;

function placeIn(chart, frame, event) {
  const corner = frame.getBoundingClientRect();
  const drawn = frame.querySelector(".nsewdrag")?.getBoundingClientRect();
  // The area between the axes is remembered, because the frame is empty for a moment at each redraw.
  if (drawn?.width) chart.area = new DOMRect(drawn.x - corner.x, drawn.y - corner.y, drawn.width, drawn.height);
  if (!chart.area) return null;
  const across = (event.clientX - corner.x - chart.area.left) / chart.area.width;
  const up = (corner.y + chart.area.bottom - event.clientY) / chart.area.height;
  return [across, up].every((share) => share >= 0 && share <= 1) ? { across, up } : null;
}

function pressed(event) {
  press = null;
  if (event.button !== 0) return;
  for (const [name, chart] of charts) {
    const frame = event.target.closest(`.st-key-${name}`);
    const place = frame && placeIn(chart, frame, event);
    if (place) press = { name, place, x: event.clientX, y: event.clientY };
  }
}

function released(event) {
  const chart = press && charts.get(press.name);
  if (chart && Math.hypot(event.clientX - press.x, event.clientY - press.y) <= MOST_PIXELS_MOVED) {
    // The earlier clicks go too, since a busy server reads only the newest message.
    chart.clicks = [...chart.clicks, { time: event.timeStamp, ...press.place }].slice(-MOST_CLICKS_SENT);
    chart.setStateValue("clicks", chart.clicks);
  }
  press = null;
}

// Once for the page: Streamlit may call the function below again without cleaning up after the last call.
document.addEventListener("pointerdown", pressed, true);
document.addEventListener("pointerup", released, true);

export default function ({ data: name, setStateValue }) {
  const chart = { clicks: [], area: null, ...charts.get(name), setStateValue };
  charts.set(name, chart);
  return () => {
    if (charts.get(name) === chart) charts.delete(name);
  };
}
