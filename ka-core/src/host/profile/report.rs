//! A profile as a table, and as a trace.

use super::{Profile, Span};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write as _};
use std::io::{self, Write};
use std::time::Duration;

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
