//! Draws the speed-ups as bars on a logarithmic scale, in SVG.

/// The peers that have a bar, and the colour of each.
const SERIES: [(&str, &str); 2] = [("plain OpenCL", "#2a6fb0"), ("rayon", "#e08a1e")];

/// The speed-ups that have a line. The first and the last are the ends of the scale.
const TICKS: [f64; 9] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0];

/// Sizes in pixels.
const LEFT: f64 = 130.0;
const TOP: f64 = 60.0;
const DOUBLING: f64 = 70.0;
const ROW: f64 = 28.0;
const BAR: f64 = 11.0;

/// A row for each kernel, with how many times faster `ka` is than each of `SERIES`.
pub fn svg(rows: &[(&str, [f64; 2])]) -> String {
    let [least, .., most] = TICKS;
    let x = |speedup: f64| LEFT + DOUBLING * (speedup.clamp(least, most) / least).log2();
    let (width, bottom) = (x(most) + 40.0, TOP + ROW * rows.len() as f64);
    let text = |x: f64, y: f64, anchor: &str, text: &str| {
        format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{text}</text>"#)
    };
    let rectangle = |x: f64, y: f64, width: f64, height: f64, fill: &str| {
        format!(r#"<rect x="{x:.1}" y="{y:.0}" width="{width:.1}" height="{height:.0}" fill="{fill}"/>"#)
    };

    let mut parts =
        vec![rectangle(0.0, 0.0, width, bottom + 10.0, "white"), text(LEFT, 22.0, "start", "ka's speed, relative to")];
    for (left, (name, colour)) in [LEFT + 150.0, LEFT + 270.0].into_iter().zip(SERIES) {
        parts.extend([rectangle(left, 12.0, BAR, BAR, colour), text(left + 16.0, 22.0, "start", name)]);
    }
    for tick in TICKS {
        parts.push(rectangle(
            x(tick) - 0.5,
            TOP - 6.0,
            1.0,
            bottom - TOP + 6.0,
            if tick == 1.0 { "black" } else { "#ddd" },
        ));
        parts.push(text(x(tick), TOP - 12.0, "middle", &format!("{tick}×")));
    }
    for (row, (name, speedups)) in rows.iter().enumerate() {
        let top = TOP + ROW * row as f64;
        parts.push(text(LEFT - 10.0, top + BAR + 4.0, "end", name));
        for ((top, &speedup), (_, colour)) in [top, top + BAR].into_iter().zip(speedups).zip(SERIES) {
            parts.push(rectangle(x(speedup.min(1.0)), top, (x(speedup) - x(1.0)).abs(), BAR - 1.0, colour));
            parts.push(text(x(speedup.max(1.0)) + 4.0, top + BAR - 1.0, "start", &format!("{speedup:.1}")));
        }
    }
    let size = format!(r#"width="{width}" height="{}""#, bottom + 10.0);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} font-family=\"sans-serif\" font-size=\"11\">\n{}\n</svg>\n",
        parts.join("\n")
    )
}
