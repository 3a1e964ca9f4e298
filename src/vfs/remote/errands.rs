//! The list that `render fetch` works from. Builds add to it, and then all that is new on it is fetched at once.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, io};

use rustc_hash::FxHashMap;

use super::{NotFetched, Remote};
use crate::base::source::Span;

/// Downloads mostly wait, so their number does not depend on the cores.
const AT_ONCE: usize = 8;
/// Before each further try.
const PAUSES: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(1200)];

/// All that the builds have asked for.
#[derive(Default)]
pub struct Errands(Mutex<FxHashMap<(&'static str, String), Errand>>);

struct Errand {
    remote: Remote,
    /// The line that first named it. `None` once something else has been taken in its place.
    place: Option<Span>,
    state: State,
}

enum State {
    WasThere,
    Waiting,
    Running,
    Fetched,
    Failed(String),
}

/// What came of the errands.
#[derive(Default)]
pub struct Tally {
    pub fetched: usize,
    pub were_there: usize,
    /// Each with its line, its name and the cause.
    pub failures: Vec<(Span, String, String)>,
}

fn key(remote: &Remote) -> (&'static str, String) {
    (remote.shelf.section, remote.shelf.key.clone())
}

impl Errands {
    fn list(&self) -> MutexGuard<'_, FxHashMap<(&'static str, String), Errand>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Succeeds once the cache has what `remote` stands for today.
    pub fn ask(&self, remote: &Remote, place: Span) -> io::Result<()> {
        let mut list = self.list();
        let errand = list.entry(key(remote)).or_insert_with(|| {
            let is_there = remote.shelf.is_pinned && remote.shelf.get().is_some();
            let state = if is_there { State::WasThere } else { State::Waiting };
            Errand { remote: remote.clone(), place: Some(place), state }
        });
        match &errand.state {
            State::WasThere | State::Fetched => Ok(()),
            State::Waiting | State::Running => Err(io::Error::other(NotFetched)),
            State::Failed(cause) => Err(io::Error::other(cause.clone())),
        }
    }

    /// For a guess that was wrong: it neither counts nor fails.
    pub fn withdraw(&self, remote: &Remote) {
        self.list().entry(key(remote)).and_modify(|errand| errand.place = None);
    }

    /// Fetches all that waits, and says whether anything did. `progress` gets how many are done, and of how many.
    pub fn run(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> bool {
        let waiting = self.list().values().filter(|errand| matches!(errand.state, State::Waiting)).count();
        std::thread::scope(|scope| {
            for _ in 0..waiting.min(AT_ONCE) {
                scope.spawn(|| {
                    while let Some(remote) = self.take_next(progress) {
                        let state =
                            bring(&remote).map_or_else(|error| State::Failed(error.to_string()), |()| State::Fetched);
                        self.list().entry(key(&remote)).and_modify(|errand| errand.state = state);
                    }
                });
            }
        });
        waiting > 0
    }

    fn take_next(&self, progress: &(dyn Fn(usize, usize) + Sync)) -> Option<Remote> {
        let mut list = self.list();
        let open = list.values().filter(|errand| matches!(errand.state, State::Waiting | State::Running)).count();
        progress(list.len() - open, list.len());
        let next = list.values_mut().find(|errand| matches!(errand.state, State::Waiting))?;
        next.state = State::Running;
        Some(next.remote.clone())
    }

    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for Errand { remote, place, state } in self.list().values() {
            match (place, state) {
                (Some(_), State::WasThere) => tally.were_there += 1,
                (Some(_), State::Fetched) => tally.fetched += 1,
                (Some(place), State::Failed(cause)) => {
                    tally.failures.push((*place, remote.name.clone(), cause.clone()))
                }
                _ => {}
            }
        }
        tally.failures.sort_by(|a, b| a.1.cmp(&b.1));
        tally
    }
}

fn bring(remote: &Remote) -> io::Result<()> {
    use io::ErrorKind::{FileTooLarge, InvalidData, InvalidInput, NotFound, PermissionDenied};
    let mut pauses = PAUSES.into_iter();
    loop {
        let Err(error) = remote.bring_into_cache() else { return Ok(()) };
        let is_final = matches!(error.kind(), FileTooLarge | InvalidData | InvalidInput | NotFound | PermissionDenied);
        match pauses.next() {
            Some(pause) if !is_final => std::thread::sleep(pause),
            _ => return Err(error),
        }
    }
}

impl fmt::Debug for Errands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.list().values().map(|errand| &errand.remote.name)).finish()
    }
}
