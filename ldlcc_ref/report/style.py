"""The page's style sheet."""

_COLOURS = {
    "ink": "#1c242c",
    "soft": "#59646f",
    "line": "#e1e5ea",
    "blue": "#1f6fb2",
    "amber": "#a85a00",
}
_VARIABLES = "; ".join(f"--{name}: {colour}" for name, colour in _COLOURS.items())
_RULES = """
* { box-sizing: border-box }
body { margin: 0; background: #f4f6f8; color: var(--ink);
  font: 16px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif }
main { max-width: 1040px; margin: 0 auto; padding: 24px 16px 40px; overflow-wrap: break-word }
header, section { background: #fff; border: 1px solid var(--line); border-radius: 10px;
  padding: 20px 24px; margin-bottom: 16px; min-width: 0 }
h1 { font-size: 1.75rem; line-height: 1.25; margin: 6px 0 16px }
h2 { font-size: 1.15rem; margin: 0 0 6px }
h3 { font-size: 1rem; margin: 16px 0 4px }
p, ul { margin: 8px 0 }
ul { padding-left: 20px }
img { display: block; width: 100%; max-width: 480px; margin: 8px 0 }
code { white-space: nowrap; font-size: .9em }
.soft { color: var(--soft); font-size: .9rem }
.pair { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); column-gap: 16px }
.split { display: flex; height: 12px; border-radius: 6px; overflow: hidden; background: #eeb56e }
.split span { background: var(--blue) }
.part { margin: 12px 0 4px }
.part b { display: block; font-size: 1.2rem; color: var(--blue) }
.part + .part b { color: var(--amber) }
.warnings { background: #fff6e6; border-left: 4px solid #e09a2d; padding: 10px 14px 10px 30px }
.step { background: #eaf3fb; border-left: 4px solid var(--blue); padding: 10px 14px }
header h2 { margin: 20px 0 10px }
.rival { color: var(--amber); font-size: .8rem }
.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: .9rem; margin: 8px 0;
  font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: 6px 14px 6px 0 }
th { color: var(--soft); font-weight: 600; vertical-align: bottom }
td { border-top: 1px solid var(--line) }
td small { color: var(--soft); font-size: .8rem }
.queue :is(th, td):is(:nth-child(3), :nth-child(4)), .workers :is(th, td):nth-child(2),
.rows td:last-child { text-align: right; white-space: nowrap }
.queue :is(th, td):nth-child(4), .workers :is(th, td):nth-child(2) { padding-right: 28px }
.queue td:nth-child(1) { width: 14%; max-width: 220px }
.queue td:nth-child(2) { width: 26%; max-width: 280px }
.workers { table-layout: fixed }
.workers th:nth-child(2) { width: 110px }
.workers th:nth-child(3) { width: 290px }
.workers td:nth-child(3) { white-space: nowrap }
.scores td small { display: block; white-space: nowrap }
.questions :is(th, td):not(:first-child), .recall :is(th, td):not(:first-child) {
  text-align: right }
.recall { max-width: 520px }
summary { background: #fff; border: 1px solid var(--line); border-radius: 10px; cursor: pointer;
  padding: 12px 24px; margin-bottom: 16px; font-size: 1.15rem; font-weight: 600 }
details[open] summary { background: var(--blue); color: #fff }
.rows, .settings { table-layout: fixed }
.rows td:last-child { width: 110px; padding-right: 0 }
.settings td:first-child { color: var(--soft); width: 40% }
.vote, .flag { display: inline-block; padding: 0 7px; margin: 0 4px 3px 0; border-radius: 5px;
  background: #eef1f4; max-width: 100% }
.flag { background: #fdeed7; color: #7d4300; font-size: .8rem; margin: 0 }
.range { display: inline-block; position: relative; width: 120px; height: 8px; margin-right: 10px;
  background: #eef1f4; border-radius: 4px }
.range span { position: absolute; height: 8px; background: #a9cbe8; border-radius: 4px }
.range span + span { width: 3px; height: 14px; margin: -3px -1px; background: var(--blue) }
@media (max-width: 760px) {
  main { padding: 10px 8px }
  header, section { padding: 14px; margin-bottom: 10px }
  h1 { font-size: 1.35rem }
  main > .pair, details > .pair, section > .pair { display: block }
  table { font-size: .85rem }
  th, td { padding-right: 8px }
  :is(.queue, .workers), :is(.queue, .workers) :is(thead, tbody) { display: block }
  :is(.queue, .workers) tr { display: grid; border-top: 1px solid var(--line); padding: 5px 0 }
  .queue tr { grid-template-columns: minmax(0, 2fr) minmax(0, 3fr) 92px 60px }
  .workers tr { grid-template-columns: minmax(0, 1fr) 60px 160px }
  table:is(.queue, .workers) :is(th, td):nth-child(n) { border: 0; padding: 1px 6px 1px 0;
    width: auto }
  .queue :is(th, td):nth-child(5), .workers :is(th, td):nth-child(4) { grid-column: 1 / -1 }
  .workers td:nth-child(4) { color: var(--soft) }
  .workers :is(th, td):nth-child(3) { text-align: right }
  .range { display: none }
  .part { font-size: .9rem; padding-right: 4px }
  .part b { font-size: 1rem }
}
@media print { body { background: #fff } section { break-inside: avoid } }
"""
STYLE = f":root {{ {_VARIABLES} }}{_RULES}"
