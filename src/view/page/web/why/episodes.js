// The episodes: their list, their lane, and the text of the selected one.
import { byId, html, replace } from "../common/dom.js";
import { timeText } from "../common/format.js";
import { extent, xOf } from "./axis.js";
import { timeOfDay } from "./clock.js";
import { episodes } from "./data.js";
import { lane } from "./lanes.js";
import { selectAll, selectEpisode, selection } from "./selection.js";
import { nextSteps } from "./summary.js";

const BADGE_PIXELS = 24;

const badge = ({ number }) => html("span", { class: "badge" }, `${number}`);

// What a click in the list narrows is further down, so the page scrolls to it.
function button(episode, place, attributes, ...children) {
  const isSelected = selection().episode === episode;
  const select = () => {
    selectEpisode(episode);
    if (place === "list") byId("narrowed").scrollIntoView();
  };

  return html("button", { ...attributes, "aria-pressed": `${isSelected}`, "data-focus": place + episode.number,
    onclick: isSelected ? selectAll : select }, ...children);
}

function showEpisodes() {
  const { episode: chosen } = selection();

  byId("episodes").parentElement.hidden = !episodes.length;
  replace(byId("episodes"), episodes.map((episode) => html("li", {}, button(episode, "list", {}, badge(episode),
    html("span", { class: "when" }, timeOfDay(episode.start, Infinity),
      html("small", {}, timeText(episode.end - episode.start))),
    html("span", { class: "what" }, html("b", {}, episode.title), html("span", {}, episode.cause))))));
  byId("episode").hidden = !chosen;
  replace(byId("episode"), chosen && [badge(chosen),
    html("div", {}, html("h3", {}, chosen.title), html("p", {}, chosen.text), nextSteps(chosen))]);
}

// Badges that would overlap go in further rows.
function episodeLane(pixels) {
  const rowEnds = [];
  const marks = episodes.map((episode) => {
    const [left, right] = [xOf(episode.start), xOf(episode.end)];
    const centre = Math.min(Math.max((left + right) / 2 * pixels, BADGE_PIXELS / 2), pixels - BADGE_PIXELS / 2);
    const free = rowEnds.findIndex((end) => end <= centre - BADGE_PIXELS);
    const row = free < 0 ? rowEnds.length : free;

    rowEnds[row] = centre;
    return [html("i", { class: "extent", style: extent(left, right) }),
      button(episode, "lane", { class: "badge", style: `left: ${centre}px; top: ${row * BADGE_PIXELS}px`,
        "aria-label": `Episode ${episode.number}: ${episode.summary}`, title: episode.title },
      `${episode.number}`)];
  });

  return episodes.length && lane({ title: "Episodes", kind: "marks",
    plot: html("div", { style: `height: ${rowEnds.length * BADGE_PIXELS + 4}px` }, marks) });
}

export { showEpisodes, episodeLane };
