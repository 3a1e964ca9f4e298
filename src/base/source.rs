//! Loaded text, and the spans that point into it. Lines are worked out only when someone asks.

use std::borrow::Cow;
use std::fmt;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::made::{self, MadeText, Section};
use crate::base::provisos::Provisos;
use crate::base::rule_name::RuleName;
use crate::base::secrets::Secrets;
pub use crate::base::span::Span;
use crate::base::{credentials, paths};

/// A file name, relative to the working directory where that is possible, and a position in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The file.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1.
    pub column: usize,
    /// The line and column just after it. `None` if it runs to the end of its first line, or that is all we know.
    pub end: Option<(usize, usize)>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Where a loaded text came from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    File(PathBuf),
    /// Text with no path: standard input, a URL or a program's output.
    Named(String),
    /// YAML written inside a string of another source, such as an inline patch.
    Inline(Span),
    /// What helm has printed.
    Made(MadeText),
}

/// One loaded text, into which spans point.
pub struct Source {
    pub text: String,
    pub start: Span,
    origin: Origin,
    line_starts: OnceLock<Vec<usize>>,
    mentions_secret: OnceLock<bool>,
}

impl Source {
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(path) => Some(path),
            _ => None,
        }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1)).collect()
        })
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }

    fn line(&self, index: usize) -> Option<&str> {
        let starts = self.line_starts();
        let end = starts.get(index + 1).copied().unwrap_or(self.text.len());
        Some(self.text[*starts.get(index)?..end].trim_end())
    }
}

#[derive(Default)]
struct Table {
    sources: Vec<Arc<Source>>,
    /// Two revisions of a file have one origin. Each text of an origin but the first goes by its hash too.
    by_origin: FxHashMap<(Origin, Option<u64>), Vec<usize>>,
}

/// Every text that a run has loaded.
#[derive(Default)]
pub struct Sources {
    working_directory: PathBuf,
    table: Mutex<Table>,
    /// The directory of each fetched repository, with the text that goes before and after a path in it.
    remotes: RwLock<Vec<(PathBuf, String, String)>>,
    pub secrets: Secrets,
    pub provisos: Provisos,
}

impl Sources {
    pub fn new(working_directory: PathBuf) -> Self {
        Self { working_directory, ..Self::default() }
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The same origin and text give the same source, so equal spans mean the same written value.
    pub fn add(&self, origin: Origin, text: String) -> Arc<Source> {
        let mut table = self.table();
        let Table { sources, by_origin } = &mut *table;
        let mut versions = by_origin.entry((origin.clone(), None)).or_default();
        match versions.first().map(|&first| &sources[first]) {
            Some(first) if first.text == text => return first.clone(),
            Some(_) => versions = by_origin.entry((origin.clone(), Some(FxBuildHasher.hash_one(&text)))).or_default(),
            None => {}
        }
        if let Some(known) = versions.iter().map(|&known| &sources[known]).find(|known| known.text == text) {
            return known.clone();
        }
        let index = sources.len();
        versions.push(index);
        let start = Span::start_of_source(index);
        let source =
            Arc::new(Source { text, start, origin, line_starts: OnceLock::new(), mentions_secret: OnceLock::new() });
        sources.push(source.clone());
        source
    }

    /// Adds a file's bytes: UTF-8, or UTF-16 when a byte order mark says so.
    pub fn decode(&self, origin: Origin, bytes: impl Into<Vec<u8>>) -> Result<Arc<Source>> {
        let bytes = bytes.into();
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let text = match text {
            // Keeping the buffer saves a copy of every file.
            Cow::Borrowed(same) if same.len() == bytes.len() => String::from_utf8(bytes).expect("it has been decoded"),
            other => other.into_owned(),
        };
        let source = self.add(origin, text);
        let fault = if malformed { source.text.find('\u{FFFD}') } else { memchr::memchr(0, source.text.as_bytes()) };
        match fault {
            None => Ok(source),
            Some(at) => Err(Diagnostic::error(RuleName::Encoding, source.start.plus(at), "this text is not UTF-8")
                .hint("save the file as UTF-8, or as UTF-16 with a byte order mark")),
        }
    }

    fn source(&self, span: Span) -> Option<Arc<Source>> {
        self.table().sources.get(span.source_index()?).cloned()
    }

    /// The string that holds `span`, if that is in a document inside one.
    pub fn holder_of(&self, span: Span) -> Option<Span> {
        match self.source(span)?.origin {
            Origin::Inline(holder) | Origin::Made(MadeText { holder, .. }) => Some(holder),
            _ => None,
        }
    }

    /// The template that has made the text at `span`, as helm names it.
    pub fn template_of(&self, span: Span) -> Option<String> {
        self.section_of(span).map(|section| section.template)
    }

    pub fn section_of(&self, span: Span) -> Option<Section> {
        let Origin::Made(made) = &self.source(span)?.origin else { return None };
        made.section_at(span.offset()).cloned()
    }

    /// The line of the template, or else the one that asked for the text. `end` is where the line in question ends.
    fn position_behind(&self, made: &MadeText, text: &str, end: usize) -> Option<(Arc<Source>, usize, usize)> {
        let editable = made.section_at(end).and_then(|section| Some((section.offset, self.source(section.file?)?)));
        let Some((start, template)) = editable else { return self.position(made.holder) };
        let (line, column) = made::likely_origin(&template.text, &text[start..end]);
        Some((template, line, column))
    }

    /// The outermost source that holds `span`, and the line and column there, both from 0.
    fn position(&self, span: Span) -> Option<(Arc<Source>, usize, usize)> {
        let source = self.source(span)?;
        let line = source.line_of(span.offset());
        let column = span.offset() - source.line_starts()[line];
        let holder = match &source.origin {
            Origin::Inline(holder) => *holder,
            Origin::Made(made) => {
                return self.position_behind(made, &source.text, source.line_starts()[line] + source.line(line)?.len());
            }
            _ => return Some((source, line, column)),
        };
        let (outer, holder_line, holder_column) = self.position(holder)?;
        // A literal block keeps its lines; in any other style the string itself is the best place.
        let text = source.line(line).unwrap_or_default();
        let found = [holder_line + line + 1, holder_line + line].into_iter().find_map(|candidate| {
            let indent = outer.line(candidate)?.strip_suffix(text)?.len();
            Some((candidate, indent + column))
        });
        let (line, column) = found.unwrap_or((holder_line, holder_column));
        Some((outer, line, column))
    }

    pub fn locate(&self, span: Span) -> Option<Location> {
        let (source, line, column) = self.position(span)?;
        let file = match &source.origin {
            Origin::File(path) => self.display_path(path),
            Origin::Named(name) => name.clone(),
            Origin::Inline(_) | Origin::Made(_) => return None,
        };
        let (_, end_line, end_column) = self.position(span.end())?;
        let is_rest_of_line = end_line == line && end_column >= source.line(line).map_or(0, str::len);
        let has_own_end =
            self.template_of(span).is_none() && (end_line, end_column) > (line, column) && !is_rest_of_line;
        let end = has_own_end.then_some((end_line + 1, end_column + 1));
        Some(Location { file, line: line + 1, column: column + 1, end })
    }

    /// The file that holds `span`, and the offset in it.
    pub fn file_offset(&self, span: Span) -> Option<(PathBuf, usize)> {
        let (source, line, column) = self.position(span)?;
        Some((source.path()?.to_owned(), source.line_starts()[line] + column))
    }

    /// The source line at `span`, unless it is too long to help or could also hold a Secret's value.
    pub fn excerpt(&self, span: Span) -> Option<String> {
        let (source, line, _) = self.position(span)?;
        let text = source.line(line).filter(|text| text.len() <= 200)?;
        let mentions_secret = *source
            .mentions_secret
            .get_or_init(|| source.text.contains("Secret") || source.text.to_lowercase().contains("secretgenerator"));
        let names_secret = || text.split([' ', ':', ',', '{', '"', '\'']).any(credentials::names_a_secret);
        let may_hold_several_values = text.contains(['{', '[', ',', '#', '&', '\\']);
        (!((mentions_secret || names_secret()) && may_hold_several_values))
            .then(|| credentials::redact(text).into_owned())
    }

    pub fn working_directory(&self) -> &Path {
        &self.working_directory
    }

    pub fn display_path(&self, path: &Path) -> String {
        let remotes = self.remotes.read().unwrap_or_else(PoisonError::into_inner);
        let in_remote = remotes.iter().find_map(|(directory, repository, query)| {
            path.starts_with(directory).then(|| format!("{repository}//{}{query}", paths::display(path, directory)))
        });
        in_remote.unwrap_or_else(|| paths::display(path, &self.working_directory))
    }

    /// Shows the files in `directory` by their URL, which is the same in every run and on every machine.
    pub fn name_remote(&self, directory: PathBuf, repository: &str, reference: &str) {
        let query = if reference.is_empty() { String::new() } else { format!("?ref={reference}") };
        let named = (directory, credentials::redact(repository).into_owned(), query);
        let mut remotes = self.remotes.write().unwrap_or_else(PoisonError::into_inner);
        if !remotes.contains(&named) {
            remotes.push(named);
        }
    }
}
