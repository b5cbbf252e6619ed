#let data = json(bytes(sys.inputs.data))
#let (faint, rule) = (rgb("#545e6e"), rgb("#d5dae3"))
#set document(title: data.title)
#set text(font: "DejaVu Sans", size: 8pt, fill: rgb("#1c2330"), ligatures: false)
#set par(leading: .6em, spacing: .9em)
#set page(
  margin: (x: 17mm, top: 20mm, bottom: 17mm),
  numbering: "1",
  header: if data.mark != "" { block(fill: rgb("#ffe49c"), inset: 4pt, width: 100%, align(center, data.mark)) },
)
#show heading.where(level: 1): it => block(width: 100%, above: 1.6em, below: .8em, sticky: true, inset: (bottom: 4pt), stroke: (bottom: 1pt), text(13pt, it.body))
#show heading.where(level: 2): it => block(above: 1.3em, below: .7em, sticky: true, text(10pt, it.body))
#show heading.where(level: 3): it => block(above: 1.1em, below: .6em, sticky: true, text(8pt, it.body))

#let styled(span) = {
  if span.style == "bold" { strong(span.text) }
  else if span.style == "italic" { emph(span.text) }
  else if span.style == "small" { text(6.5pt, faint, weight: "regular", span.text) }
  else { span.text }
}
#let barred(colour, body, ..more) = block(width: 100%, above: .6em, below: .6em, inset: (x: 6pt, y: 3pt), stroke: (left: 2pt + colour), ..more, body)

#let sections = 0
#for (at, each) in data.blocks.enumerate() {
  let body = each.spans.map(styled).join()
  if each.kind == "h1" { block(below: .8em, text(16pt, strong(body))) }
  else if each.kind == "h2" {
    // The findings have their page to themselves.
    sections += 1
    if sections == 2 { pagebreak(weak: true) }
    heading(level: 1, body)
  }
  else if each.kind == "h3" { heading(level: 2, body) }
  else if each.kind == "h4" { heading(level: 3, body) }
  else if each.kind == "quiet" { block(sticky: data.blocks.at(at - 1).kind in ("h2", "h3", "h4"), text(7pt, faint, body)) }
  else if each.kind == "caution" { barred(rgb("#d9a520"), text(7.5pt, body), fill: rgb("#fff9e6")) }
  else if each.kind == "quote" { barred(rule, body) }
  else if each.kind == "item" { block(above: .6em, below: .6em, list(body)) }
  else if each.kind == "figure" {
    block(breakable: false, {
      align(center, image(bytes(each.svg), format: "svg", width: 86%))
      text(7pt, faint, body)
    })
  }
  else if each.kind == "table" {
    let (head, ..rows) = each.rows
    let is-text = head.len() == 2 and rows.any(row => row.at(1).is_left)
    let cell(it) = table.cell(colspan: it.span, align: if it.is_left or is-text { left } else { right }, it.text)
    block(above: 1.2em, below: 1.2em, breakable: rows.len() > 14 or is-text, {
      set text(if head.len() > 7 { 6.2pt } else { 7pt })
      block(sticky: true, below: .5em, strong(body))
      let made(columns) = table(
        columns: columns,
        inset: (x: 4pt, y: 3.5pt),
        stroke: (_, y) => (bottom: if y == 0 { .7pt + faint } else { .4pt + rule }),
        table.header(..head.map(cell)),
        ..rows.flatten().map(cell),
      )
      layout(space => made(
        if is-text { (1fr, 3fr) }
        else if measure(made(head.len())).width < space.width { (1fr,) + (auto,) * (head.len() - 1) }
        else { head.len() }
      ))
    })
  }
  else { par(body) }
}
