//! What a device did and when, by its own clock: as spans, as a table, and as a trace.

use super::device::Device;
use super::queue::recorder::Span;
use crate::Result;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::io::Write;
use std::time::Duration;
use std::{fmt, io};

/// The work that was queued during a [`Device::profile`]. It displays as a table, with the costliest first.
#[derive(Clone, Debug)]
pub struct Profile {
    device: String,
    spans: Vec<Span>,
}

impl Device {
    /// Runs `work`, and times each launch, copy and fill that any thread queues meanwhile on any of the device's
    /// streams. It then waits for them, and leaves their faults to the next wait.
    pub fn profile<R>(&self, work: impl FnOnce() -> R) -> Result<(R, Profile)> {
        let recording = self.stream.profiler.start();
        let result = work();
        Ok((result, Profile { device: self.to_string(), spans: recording.finish(self.context())? }))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut by_name = BTreeMap::<&str, Vec<&Span>>::new();
        self.spans.iter().for_each(|span| by_name.entry(span.name()).or_default().push(span));
        let mut rows = Vec::from_iter(by_name);
        rows.sort_by_cached_key(|(_, spans)| Reverse(total(spans.iter().copied())));

        let busy = total(&self.spans);
        let elapsed = self.spans.iter().map(|span| span.start + span.duration).max().unwrap_or_default();
        let width = rows.iter().map(|(name, _)| name.chars().count()).fold("Name".len(), usize::max);
        writeln!(f, "{}: {busy:.2?} of work in {elapsed:.2?}", self.device)?;
        write!(f, "{:width$}   Calls     Total   Share      Mean       Min       Max     GB/s", "Name")?;
        for (name, spans) in rows {
            let (calls, sum) = (spans.len(), total(spans.iter().copied()));
            let share = if busy.is_zero() { 0.0 } else { 100.0 * sum.div_duration_f64(busy) };
            let times = || spans.iter().map(|span| span.duration);
            let [min, max] = [times().min(), times().max()].map(Option::unwrap_or_default);
            let mean = sum.div_f64(calls as f64);
            write!(f, "\n{name:width$} {calls:7} {sum:>9.2?} {share:6.1}% {mean:>9.2?} {min:>9.2?} {max:>9.2?}")?;
            let bytes: Option<f64> = spans.iter().map(|span| span.activity.bytes.map(|bytes| bytes as f64)).sum();
            if let Some(bytes) = bytes.filter(|_| !sum.is_zero()) {
                write!(f, " {:8.2}", bytes / sum.as_secs_f64() / 1e9)?;
            }
        }
        Ok(())
    }
}

fn total<'a>(spans: impl IntoIterator<Item = &'a Span>) -> Duration {
    spans.into_iter().map(Span::duration).sum()
}

impl Profile {
    /// Each piece of work, in the order in which it was queued.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// Writes it in Chrome's JSON trace format, which <https://ui.perfetto.dev> opens. Each stream is a track.
    pub fn write_trace(&self, to: impl Write) -> io::Result<()> {
        let mut to = io::BufWriter::new(to);
        let device = Json(&self.device);
        write!(to, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
        write!(to, r#"{{"ph":"M","pid":1,"name":"process_name","args":{{"name":{device}}}}}"#)?;
        // Perfetto takes thread 0 for the system's idle task.
        let track = |stream: u64| format!(r#""pid":1,"tid":{}"#, stream + 1);
        for stream in BTreeSet::from_iter(self.spans.iter().map(Span::stream)) {
            let track = track(stream);
            write!(
                to,
                ",\n{{\"ph\":\"M\",{track},\"name\":\"thread_name\",\"args\":{{\"name\":\"stream {stream}\"}}}}"
            )?;
        }
        // Perfetto drops a span that overlaps the one before it, as rounding can make it.
        let mut ends = BTreeMap::<u64, Duration>::new();
        for span in &self.spans {
            let end = ends.entry(span.stream).or_default();
            let start = span.start.max(*end);
            *end = start.max(span.start + span.duration);
            let [ts, dur] = [start, *end - start].map(|time| time.as_nanos() as f64 / 1e3);
            let (track, name) = (track(span.stream), Json(span.name()));
            write!(to, ",\n{{\"ph\":\"X\",{track},\"name\":{name},\"ts\":{ts:.3},\"dur\":{dur:.3},")?;
            match span.activity.bytes {
                Some(bytes) => write!(to, r#""cat":"memory","args":{{"bytes":{bytes}}}}}"#),
                None => write!(to, r#""cat":"kernel"}}"#),
            }?;
        }
        writeln!(to, "\n]}}")?;
        to.flush()
    }
}

/// Displays as a string of JSON.
struct Json<'a>(&'a str);

impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' | '\0'..' ' => write!(f, "\\u{:04x}", u32::from(character)),
                _ => f.write_char(character),
            }?;
        }
        f.write_char('"')
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::queue::recorder::Activity;

    fn profile() -> Profile {
        let span = |activity, stream, [start, duration]: [u64; 2]| Span {
            activity,
            stream,
            start: Duration::from_nanos(start),
            duration: Duration::from_nanos(duration),
        };
        let kernel = Activity::kernel("größe");
        let spans = vec![
            span(Activity::upload(4000), 1, [0, 1000]),
            span(kernel, 0, [500, 1000]),
            span(kernel, 0, [1499, 2000]),
        ];
        Profile { device: "a \"GPU\"\\\n".into(), spans }
    }

    #[test]
    fn the_summary_adds_up_each_name_with_the_costliest_first() {
        let text = profile().to_string();
        let rows = Vec::from_iter(text.lines().skip(3).map(|row| Vec::from_iter(row.split_whitespace()).join(" ")));
        assert!(text.contains("4.00µs of work in 3.50µs"), "{text}");
        let copy = "copy to the device 1 1.00µs 25.0% 1.00µs 1.00µs 1.00µs 4.00";
        assert_eq!(rows, ["größe 2 3.00µs 75.0% 1.50µs 1.00µs 2.00µs", copy]);
    }

    #[test]
    fn in_a_trace_names_stay_text_and_a_streams_spans_never_overlap() {
        let mut trace = Vec::new();
        profile().write_trace(&mut trace).unwrap();
        let trace = String::from_utf8(trace).unwrap();
        assert!(trace.contains(r#""name":"a \u0022GPU\u0022\u005c\u000a""#), "{trace}");
        assert!(trace.contains(r#""tid":1,"name":"größe","ts":1.500,"dur":1.999"#), "{trace}");
    }
}
