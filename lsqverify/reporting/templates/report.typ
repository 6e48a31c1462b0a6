#let (title, badge, conclusion, sections) = json(bytes(sys.inputs.report))
#let colours = (good: rgb("1a7238"), bad: rgb("c62f22"), warn: rgb("8a5a00"), muted: rgb("59636e"))
#let (rule, panel) = (rgb("d9dde3"), rgb("f5f7f9"))

#set document(title: title, date: none)
#set page(paper: "a4", margin: (x: 2cm, y: 2.1cm), numbering: "1 / 1")
#set text(font: ("Libertinus Serif", "DejaVu Sans"), size: 10.5pt)
#show math.equation: set text(font: "New Computer Modern Math")
#set math.mat(row-gap: 0.45em, column-gap: 0.8em)
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 1): it => block(
  width: 100%, inset: (bottom: 5pt), stroke: (bottom: 0.5pt + rule), sticky: true, it.body,
)

// A word too long for its column may break anywhere.
#let breakable(words, from) = words.replace(
  regex("\S{" + str(from) + ",}"), found => found.text.clusters().join("\u{200b}"),
)
// A complex number may break before its imaginary part.
#let typed(words, from) = text(
  font: "DejaVu Sans Mono", size: 0.8em,
  breakable(words, from).replace(regex("(^|\d)([+-])"), found => found.captures.join("\u{200b}")),
)

// Shrinks what is wider than the page.
#let fitted(body) = layout(room => {
  let factor = calc.min(1, room.width / calc.max(1pt, measure(body).width))
  if factor == 1 { body } else {
    scale(factor * 100%, reflow: true, box(width: measure(body).width, body))
  }
})

#let inline(part) = if type(part) == str {
  breakable(part, 32)
} else if part.kind == "Math" {
  eval(part.source, mode: "math")
} else if part.style == "strong" {
  strong(part.text)
} else if part.style == "code" {
  typed(part.text, 66)
} else if part.style == "wrong" {
  underline(stroke: 0.9pt + colours.bad, offset: 2pt, text(fill: colours.bad, typed(part.text, 66)))
} else {
  text(fill: colours.at(part.style), part.text)
}
#let line(parts) = parts.map(inline).join()
#let note(body) = par(text(size: 0.9em, fill: colours.muted, body))

#let tabulate(part) = {
  set text(size: if part.header.len() > 9 { 8.5pt } else { 9.5pt })
  align(center, table(
    columns: part.header.len(),
    align: (x, _) => horizon + if x < part.left { left } else { right },
    inset: (x: if part.header.len() > 9 { 3.5pt } else { 7pt }, y: 3.6pt),
    stroke: (_, y) => (bottom: 0.5pt + if y == 0 { colours.muted } else { rule }),
    fill: (x, y) => if y > 0 and part.shades != () {
      rgb(47, 128, 208, part.shades.at(y - 1).at(x) * 50%)
    },
    table.header(..part.header.map(name => strong(inline(name)))),
    ..part.rows.map(row => row.map(cell => [#line(cell)])).flatten(),
  ))
}

#let draw(part) = {
  let pictures = part.plots.map(plot => image(bytes(plot), format: "svg", width: 100%))
  let columns = if pictures.len() == 1 { (62%,) } else { (1fr, 1fr) }
  block(breakable: pictures.len() > 2, width: 100%, {
    align(center, grid(columns: columns, gutter: 8pt, ..pictures))
    note(part.caption)
  })
}

#let present(parts) = for (index, part) in parts.enumerate() {
  if part.kind == "Subheading" {
    heading(level: 2, inline(part.text))
  } else if part.kind == "Paragraph" {
    let leads = index + 1 < parts.len() and parts.at(index + 1).kind == "Display"
    block(sticky: leads, if part.note { note(line(part.line)) } else { par(line(part.line)) })
  } else if part.kind == "Items" {
    list(..part.lines.map(line))
  } else if part.kind == "Display" {
    // A long formula breaks at its signs. A matrix cannot break, so it shrinks to fit.
    block(width: 100%, layout(room => {
      let whole = box($display(#inline(part.math))$)
      let breaks = measure(whole).width > room.width and not part.math.source.contains("mat(")
      set par(leading: 0.9em, justify: false)
      align(center, if breaks { inline(part.math) } else { fitted(whole) })
    }))
  } else if part.kind == "Code" {
    block(width: 100%, fill: panel, inset: 8pt, radius: 2pt, typed(part.text, 66))
  } else if part.kind == "Facts" {
    grid(
      columns: (auto, 1fr), column-gutter: 14pt, row-gutter: 7pt,
      ..part.rows.map(((name, value)) => (text(fill: colours.muted, name), [#inline(value)])).flatten(),
    )
  } else if part.kind == "Table" {
    tabulate(part)
  } else if part.kind == "Figure" {
    draw(part)
  } else {
    heading(level: 2, inline(part.title))
    present(part.blocks)
  }
}

#text(size: 19pt, weight: "bold", inline(title))
#block(width: 100%, fill: panel, inset: 11pt, stroke: (left: 3.5pt + colours.at(badge.style)), {
  set text(size: 11.5pt)
  strong(inline(badge))
  linebreak()
  inline(conclusion)
})
#for section in sections {
  heading(section.title)
  present(section.blocks)
}
