"""The style sheet of both pages."""

STYLE = """
:root { --soft: #59646f; --line: #e1e5ea; --blue: #1f6fb2; --amber: #a85a00 }
* { box-sizing: border-box }
body { margin: 0; background: #f4f6f8; color: #1c242c;
  font: 16px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif }
main { margin: 0 auto; padding: 24px 16px 40px; overflow-wrap: break-word }
main.job { max-width: 1200px }
main.certificate { max-width: 860px }
header, section, summary { background: #fff; border: 1px solid var(--line); border-radius: 10px;
  padding: 20px 24px; margin-bottom: 16px; min-width: 0 }
summary { padding-block: 12px; font-weight: 600; cursor: pointer }
h1 { font-size: 1.75rem; line-height: 1.25; margin: 6px 0 16px }
h2 { font-size: 1.15rem; margin: 0 0 6px }
p, ul { margin: 8px 0 }
ul { padding-left: 20px }
img { display: block; width: 100%; max-width: 440px }
code { font-size: .9em; overflow-wrap: anywhere }
small, .soft { color: var(--soft); font-size: .9em }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(0, 1fr));
  grid-auto-flow: column; column-gap: 16px }
.warning { background: #fff6e6; border-left: 4px solid #e09a2d; padding: 10px 14px }
.lines p { font: .85rem/1.5 ui-monospace, monospace; white-space: pre-wrap; margin: 4px 0 }
.lines .aligned { white-space: pre; margin: 0 }
.split { display: flex; height: 12px; border-radius: 6px; overflow: hidden; background: #eeb56e }
.split span { background: var(--blue) }
.part { margin: 12px 0 4px }
.part b { display: block; font-size: 1.2em; color: var(--blue) }
.part + .part b { color: var(--amber) }
.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-size: .9rem; margin: 8px 0;
  font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: 6px 14px 6px 0 }
th { color: var(--soft); font-weight: 600; vertical-align: bottom }
td { border-top: 1px solid var(--line) }
:is(th, td):last-child { padding-right: 0 }
.figures :is(th, td):not(:first-child) { text-align: right }
@media (max-width: 760px) {
  main { padding: 10px 8px }
  header, section, summary { padding: 14px; margin-bottom: 10px }
  h1 { font-size: 1.35rem }
  .job .cards { display: block }
  .part, table { font-size: .85rem }
  th, td { padding-right: 8px }
}
@media print { body { background: #fff } section { break-inside: avoid } }
"""
