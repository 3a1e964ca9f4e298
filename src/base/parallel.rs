//! Runs independent work on all cores, keeping its order.

use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// Workers recurse through kustomizations and may pick up another one while they wait.
const STACK_BYTES: usize = 16 << 20;
const MOST_THREADS: usize = 16;
/// With less YAML to read or print than this, starting threads costs more than it saves.
pub const BYTES_WORTH_THREADS: usize = 512 << 10;
const TIME_WORTH_THREADS: Duration = Duration::from_millis(2);

static POOL: OnceLock<Option<rayon::ThreadPool>> = OnceLock::new();

fn start() -> Option<rayon::ThreadPool> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    if threads == 1 {
        return None;
    }
    rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build().ok()
}

/// Whether earlier work was large enough to start the threads, which makes using them cheap.
pub fn has_started() -> bool {
    POOL.get().is_some()
}

/// For reading or printing this much YAML.
pub fn is_worth_threads(bytes: usize) -> bool {
    bytes >= BYTES_WORTH_THREADS || has_started()
}

/// `None` if the work is better done on this thread.
fn pool_for<T>(items: &[T], worth_threads: bool) -> Option<&'static rayon::ThreadPool> {
    if worth_threads && items.len() > 1 { POOL.get_or_init(start).as_ref() } else { None }
}

/// Maps `items` in order. Threads start only when the caller says the work is `worth_threads`.
pub fn map<T: Sync, R: Send>(items: &[T], worth_threads: bool, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if let Some(pool) = pool_for(items, worth_threads) {
        let results: Vec<Mutex<Option<R>>> = items.iter().map(|_| Mutex::new(None)).collect();
        for_each_position(pool, items.len(), &|position| {
            let result = work(&items[position]);
            *results[position].lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
        });
        let filled = results.into_iter().map(|slot| slot.into_inner().unwrap_or_else(PoisonError::into_inner));
        return filled.flatten().collect();
    }
    items.iter().map(work).collect()
}

/// Like [`map`], for work whose size is only a guess. If it proves slow, the rest is spread over the cores anyway.
pub fn map_of_unknown_size<T: Sync, R: Send>(
    items: &[T],
    worth_threads: bool,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let (start, mut results) = (Instant::now(), Vec::with_capacity(items.len()));
    while results.len() < items.len() && !worth_threads && start.elapsed() < TIME_WORTH_THREADS {
        results.push(work(&items[results.len()]));
    }
    results.extend(map(&items[results.len()..], true, work));
    results
}

/// Like [`map`], for items that `work` takes for its own.
pub fn map_owned<T: Send, R: Send>(items: Vec<T>, worth_threads: bool, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let slots: Vec<_> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
    let take = |slot: &Mutex<Option<T>>| slot.lock().unwrap_or_else(PoisonError::into_inner).take();
    map(&slots, worth_threads, |slot| work(take(slot).expect("each item has one turn")))
}

/// Like [`map`], but each result goes to `consume` as soon as those before it have, so few are held at once.
pub fn stream<T: Sync, R: Send>(
    items: &[T],
    worth_threads: bool,
    work: impl Fn(&T) -> R + Sync,
    mut consume: impl FnMut(R) + Send,
) {
    let Some(pool) = pool_for(items, worth_threads) else {
        return items.iter().map(work).for_each(consume);
    };
    let (taken, queue) = (AtomicUsize::new(0), Mutex::new((0, BTreeMap::new(), &mut consume)));
    for_each_position(pool, items.len(), &|_| {
        // The pool's own order would start half way through.
        let position = taken.fetch_add(1, Relaxed);
        let result = work(&items[position]);
        let (next, waiting, consume) = &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.insert(position, result);
        while let Some(result) = waiting.remove(next) {
            consume(result);
            *next += 1;
        }
    });
}

/// Not generic, so that rayon is compiled once, and not once for each caller.
fn for_each_position(pool: &rayon::ThreadPool, count: usize, work: &(dyn Fn(usize) + Sync)) {
    pool.install(|| (0..count).into_par_iter().with_max_len(1).for_each(work));
}

/// For two pieces of work of which one mostly waits for another program.
pub fn both<A, B: Send>(own: impl FnOnce() -> A, waiting: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let other = scope.spawn(waiting);
        (own(), other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_however_the_work_is_spread() {
        let numbers: Vec<u64> = (0..300).collect();
        let uneven = |&number: &u64| {
            std::thread::sleep(Duration::from_micros(number % 7 * 30));
            number
        };
        for worth_threads in [false, true] {
            let mut streamed = vec![];
            stream(&numbers, worth_threads, uneven, |number| streamed.push(number));
            assert_eq!(streamed, numbers);
            assert_eq!(map_of_unknown_size(&numbers, worth_threads, uneven), numbers);
            assert_eq!(map_owned(numbers.clone(), worth_threads, |number| uneven(&number)), numbers);
        }
    }
}
