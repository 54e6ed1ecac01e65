use super::*;
use crate::Key;
use std::time::Duration;
use tempfile::tempdir;

fn entry(folder: &Path, parts: &[&str]) -> Entry {
    Entry::new(folder, parts.iter().fold(Key::new("test"), Key::with).into_prefix())
}

/// Entries that all fall into one shard.
fn neighbours(folder: &Path) -> impl Iterator<Item = Entry> {
    let entries = (0..).map(|number: u32| entry(folder, &[&number.to_string()]));
    entries.filter(|entry| entry.path.parent().unwrap().ends_with("0"))
}

/// Stores a value as if `seconds` after the epoch.
fn store_at(entry: &Entry, value: &[u8], seconds: usize) {
    entry.store(value);
    let file = File::options().write(true).open(&entry.path).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds as u64)).unwrap();
}

#[test]
fn only_an_equal_key_finds_a_value() {
    let folder = tempdir().unwrap();
    let stored = entry(folder.path(), &["ab", "../c"]);
    stored.store(b"value");
    assert_eq!(entry(folder.path(), &["ab", "../c"]).load().unwrap(), b"value");
    for parts in [&["a", "b../c"][..], &["ab"], &["ab", "../c", ""], &["ab", "../d"]] {
        let other = entry(folder.path(), parts);
        // As if the hashes were equal.
        other.store(b"");
        fs::copy(&stored.path, &other.path).unwrap();
        assert_eq!(other.load(), None, "{parts:?}");
    }
}

#[test]
fn every_cut_and_every_changed_byte_is_a_miss() {
    let folder = tempdir().unwrap();
    let entry = entry(folder.path(), &["key"]);
    entry.store(b"value");
    let whole = fs::read(&entry.path).unwrap();
    for at in 0..whole.len() {
        let mut changed = whole.clone();
        changed[at] ^= 1;
        for damaged in [&whole[..at], &changed] {
            fs::write(&entry.path, damaged).unwrap();
            assert_eq!(entry.load(), None, "{at}");
        }
    }
    entry.store(b"mended");
    assert_eq!(entry.load().unwrap(), b"mended");
}

#[test]
fn what_cannot_be_stored_is_a_miss_and_leaves_nothing() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("file"), "").unwrap();
    let under_a_file = entry(&folder.path().join("file"), &["key"]);
    under_a_file.store(b"value");
    assert_eq!(under_a_file.load(), None);

    let entry = entry(folder.path(), &["key"]);
    entry.store(&vec![0; SHARD_BYTES as usize]);
    assert_eq!(entry.load(), None);
    fs::create_dir_all(&entry.path).unwrap();
    entry.store(b"value");
    assert_eq!((entry.load(), entry.path.parent().unwrap().read_dir().unwrap().count()), (None, 1));
}

#[test]
fn the_least_recently_used_entries_make_room() {
    for (value_bytes, room) in [(0, SHARD_FILES), (SHARD_BYTES as usize / 4, 3)] {
        let (folder, value) = (tempdir().unwrap(), vec![7; value_bytes]);
        let entries = Vec::from_iter(neighbours(folder.path()).take(room + 1));
        entries[..room].iter().enumerate().for_each(|(age, entry)| store_at(entry, &value, age));
        let foreign = entries[0].path.with_file_name("notes.txt");
        File::create(&foreign).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();

        assert!(entries[0].load().is_some());
        entries[room].store(&value);
        let dropped = Vec::from_iter((0..=room).filter(|&index| !entries[index].path.exists()));
        assert_eq!((dropped, foreign.exists()), (vec![1], true));
    }
}

#[test]
fn a_reader_among_writers_sees_whole_values() {
    let folder = tempdir().unwrap();
    let work = |writer: u8| {
        let entry = entry(folder.path(), &["key"]);
        for _ in 0..50 {
            entry.store(&vec![writer; 5000 * usize::from(writer)]);
            let value = entry.load().unwrap();
            assert_eq!(value, vec![value[0]; 5000 * usize::from(value[0])]);
        }
    };
    std::thread::scope(|scope| (1..=4).for_each(|writer| _ = scope.spawn(move || work(writer))));
}
