// The page of `why`; see page.c.
import { address, whenChanged } from "./common/address.js";
import { choice, copyable } from "./common/controls.js";
import { byId, html, onPageKeys, onWidthChange, replace } from "./common/dom.js";
import { timeText } from "./common/format.js";
import { spanText, timeOption } from "./why/clock.js";
import { data, episodes, hasTarget } from "./why/data.js";
import { showEpisodes } from "./why/episodes.js";
import { startFlame } from "./why/flame.js";
import { selectAll, selection, stepEpisode } from "./why/selection.js";
import { showSummary } from "./why/summary.js";
import { drawTables, tablesState } from "./why/tables.js";
import { drawTimeline, startTimeline } from "./why/timeline.js";

function showSpan(span) {
  const { end, length, isWhole, episode } = span;

  replace(byId("chosen"), html("b", {}, isWhole ? "Whole time" : episode ? `Episode ${episode.number}` : "Span"),
    ` ${spanText(span.start, end)} `, html("span", { class: "muted" }, timeText(length)));
  replace(byId("option"),
    data.of_files && !isWhole && copyable(`--time ${episode ? episode.span : timeOption(span.start, end)}`));
  byId("whole").hidden = isWhole;
  showEpisodes();
}

function start() {
  const scope = choice("tasks-of", "Show", [["target", "the target"], ["machine", "the machine"]]);
  const ofTarget = () => hasTarget && scope.value() === "target";
  const [span, timeline, tables] = [showSpan, drawTimeline, drawTables].map(whenChanged);
  const drawFlame = startFlame();

  showSummary(selectAll);
  startTimeline();
  replace(byId("scope"), hasTarget && scope.node);
  byId("episode-keys").hidden = !episodes.length;
  byId("whole").onclick = () => {
    selectAll();
    byId("timeline").focus({ preventScroll: true });
  };
  onPageKeys({ Escape: selectAll, "]": () => stepEpisode(1), "[": () => stepEpisode(-1) });
  address.watch(() => {
    span(selection());
    tables(selection(), ofTarget(), tablesState());
    timeline(ofTarget(), selection(), address.get("bars"));
    drawFlame(selection(), ofTarget());
  });
  onWidthChange(byId("timeline"), () => drawTimeline(ofTarget()));
}

start();
