#set page(width: auto, height: auto, margin: 0pt, fill: white)
#json(bytes(sys.inputs.data)).map(svg => image(bytes(svg), format: "svg")).join(pagebreak())
