//! Finds each start of etcd in a container: as its command, behind a wrapper, or in a shell script.

use std::sync::LazyLock;

use crate::analysis::check::container::{Container, Environment, LONGEST_VALUE, UNKNOWN};
use crate::base::go::regex::{self, Captures, Regex};
use crate::k8s::syntax::C_IDENTIFIER;
use crate::yaml::Node;

const SHELLS: [&str; 5] = ["ash", "bash", "dash", "sh", "zsh"];
/// Programs that may have etcd's name or flags among their arguments, and do not start it.
const BYSTANDERS: &str = "[ cat chmod chown cp curl echo etcdctl etcdutl grep kill ln ls mkdir mv pgrep pidof pkill printf rm \
    sed sleep tail test wait which";
/// No other program has these.
const TELLING_FLAGS: [&str; 4] =
    ["advertise-client-urls", "listen-client-http-urls", "listen-client-urls", "listen-peer-urls"];
/// An image with one of these in its name is a tool for etcd.
const TOOL_WORDS: &str =
    "backup browser client ctl defrag druid exporter keeper manager operator restore snapshot ui workbench";
/// Scripts that call each other more deeply than this are not read.
const DEEPEST: usize = 3;

/// One start of etcd: its arguments, and the variables that it sees.
pub struct Launch {
    /// `None` if the container runs a program that we cannot see into.
    pub arguments: Option<Vec<String>>,
    pub environment: Environment,
    /// Whether a script has branches or loops, so that a variable may have another value than its last.
    pub may_vary: bool,
}

fn file_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or_default()
}

fn is_one_of(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// `pod_name` may be [`UNKNOWN`].
pub fn find(container: &Container<'_>, pod_name: &str) -> Vec<Launch> {
    // Nearly every container is something else, and is told by a glance.
    let has_mark =
        |node: &Node| node.text().contains("etcd") || node.text().starts_with("ETCD_") || node.text().contains("-urls");
    if !container.node.any(&has_mark) {
        return vec![];
    }
    let mut environment = container.environment_in(pod_name);
    let image_words: Vec<_> = container.image().split(['-', '_']).collect();
    let is_image = image_words.contains(&"etcd") && !image_words.iter().any(|word| is_one_of(TOOL_WORDS, word));
    let is_meant = is_image || environment.variables.contains_key("ETCD_LISTEN_CLIENT_URLS");
    let words = container.words(&environment);
    environment.variables.entry("HOSTNAME".to_owned()).or_insert_with(|| pod_name.to_owned());
    let mut search = Search { container, found: vec![], has_met_a_stranger: false, has_met_a_branch: false };
    search.command(&words, &environment, 0);
    if search.found.is_empty() && is_meant {
        let is_entry_point =
            container.node.items_at(&["command"]).is_empty() && words.first().is_none_or(|word| word.starts_with('-'));
        if is_entry_point || search.has_met_a_stranger {
            search.found.push(Launch { arguments: is_entry_point.then_some(words), environment, may_vary: false });
        }
    }
    search.found
}

struct Search<'s, 'a> {
    container: &'s Container<'a>,
    found: Vec<Launch>,
    /// Whether it runs something that could start etcd unseen.
    has_met_a_stranger: bool,
    has_met_a_branch: bool,
}

impl Search<'_, '_> {
    fn command(&mut self, words: &[String], environment: &Environment, depth: usize) {
        let mut environment = environment.clone();
        let is_preamble = |word: &&String| {
            is_one_of("! { do elif else env exec if then while", file_name(word)) || assignment(word).is_some()
        };
        let (preamble, words) = words.split_at(words.iter().take_while(is_preamble).count());
        environment.variables.extend(preamble.iter().filter_map(|word| assignment(word)));
        let Some(program) = words.first().filter(|program| !is_one_of(BYSTANDERS, file_name(program))) else { return };
        // Wrappers such as `dumb-init --` and `gosu etcd` come first, and none has a flag like etcd's.
        let first_flag = words.iter().position(|word| {
            word.trim_start_matches('-').split('=').next().is_some_and(|name| TELLING_FLAGS.contains(&name))
        });
        let shell = words.iter().position(|word| SHELLS.contains(&file_name(word)));
        let is_etcd = |at: &usize| {
            file_name(&words[*at]) == "etcd" && words.get(at + 1).is_none_or(|next| file_name(next) != "etcd")
        };
        let named = (0..words.len())
            .filter(|at| *at == 0 || !words[at - 1].starts_with('-') || words[at - 1].len() <= 2)
            .find(is_etcd);
        let script = words.iter().enumerate().take(3).find_map(|(at, word)| Some((at, self.container.file(word)?)));
        match (shell, named.filter(|named| shell.is_none_or(|shell| *named < shell)), script) {
            (_, Some(at), _)
                if !words[..at].iter().any(|word| file_name(word).starts_with("etcd") && word != "etcd") =>
            {
                self.add(words[at + 1..].to_vec(), environment);
            }
            (Some(at), ..)
                if depth < DEEPEST
                    && let Some((text, rest)) = inline_script(&words[at + 1..]) =>
            {
                self.script(text, rest.get(1..).unwrap_or_default(), environment, depth);
            }
            (.., Some((at, text))) if depth < DEEPEST => self.script(text, &words[at + 1..], environment, depth),
            _ if first_flag.is_some() => {
                let flags = words.iter().skip_while(|word| !word.starts_with('-') || *word == "--");
                self.add(flags.cloned().collect(), environment);
            }
            _ => self.has_met_a_stranger |= depth == 0 || program.contains(['/', '\u{FFFD}']) || shell.is_some(),
        }
    }

    fn add(&mut self, arguments: Vec<String>, environment: Environment) {
        self.found.push(Launch { arguments: Some(arguments), environment, may_vary: self.has_met_a_branch });
    }

    fn script(&mut self, text: &str, arguments: &[String], mut environment: Environment, depth: usize) {
        static SUBSTITUTION: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r"\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`"));
        let (text, mut pending) = (SUBSTITUTION.replace_all(text, UNKNOWN), String::new());
        for line in text.lines().chain([""]) {
            // A quote or a backslash carries a command over to the next line.
            let words = if goes_on(&pending, line) {
                pending += &line[..line.len() - 1];
                None
            } else {
                pending.extend([line, "\n"]);
                shlex::split(&pending)
            };
            let Some(words) = words else {
                if pending.len() > LONGEST_VALUE {
                    break;
                }
                continue;
            };
            pending.clear();
            for command in commands(words) {
                let words: Vec<_> = command.iter().flat_map(|word| expanded(word, &environment, arguments)).collect();
                self.has_met_a_branch |= words.first().is_some_and(|word| is_one_of("case for if until while", word));
                match words.first().map(String::as_str) {
                    Some("." | "source" | "eval") => (environment.is_open, self.has_met_a_stranger) = (true, true),
                    _ if words.iter().all(|word| word == "export" || assignment(word).is_some()) => {
                        for (name, value) in words.iter().filter_map(|word| assignment(word)) {
                            environment.variables.insert(name, value);
                        }
                    }
                    _ => self.command(&words, &environment, depth + 1),
                }
            }
        }
        self.has_met_a_stranger |= !pending.is_empty();
    }
}

/// Whether a line ends with a backslash that is neither escaped nor in a comment. The shell drops it with the line end.
fn goes_on(earlier: &str, line: &str) -> bool {
    let backslashes = line.len() - line.trim_end_matches('\\').len();
    backslashes % 2 == 1 && !(line.contains('#') && shlex::split(&format!("{earlier}{line}")).is_some())
}

/// The text after a shell's `-c`, and the words after that.
fn inline_script(words: &[String]) -> Option<(&str, &[String])> {
    let option =
        words.iter().position(|word| word.starts_with('-') && !word.starts_with("--") && word.contains('c'))?;
    let at = (option + 1..words.len()).find(|&at| !words[at].starts_with('-') && words[at - 1] != "-o")?;
    Some((&words[at], &words[at + 1..]))
}

fn assignment(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    (C_IDENTIFIER.accepts)(name).then(|| (name.to_owned(), value.to_owned()))
}

/// The commands of one line.
fn commands(words: Vec<String>) -> Vec<Vec<String>> {
    let (mut commands, mut current) = (vec![], vec![]);
    for word in words {
        let is_end = is_one_of("&& || | &", &word);
        let own = word.trim_end_matches(';');
        current.extend((!is_end && (!own.is_empty() || word.is_empty())).then(|| own.to_owned()));
        if is_end || own.len() < word.len() {
            commands.push(std::mem::take(&mut current));
        }
    }
    commands.push(current);
    commands
}

/// A word with the shell's variables put in. One that is only a variable may hold several flags.
fn expanded(word: &str, environment: &Environment, arguments: &[String]) -> Vec<String> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex::fixed(r"\$(\w+)|\$\{(\w+)(?::?[-=]([^}]*))?\}"));
    if is_one_of("$@ ${@} $*", word) {
        return arguments.to_vec();
    }
    let mut room = LONGEST_VALUE;
    let text = VARIABLE.replace_all(word, |found: &Captures<'_>| {
        let own =
            found.get(1).or(found.get(2)).and_then(|name| environment.variables.get(name.as_str())).map(String::as_str);
        let value = own
            .or(if environment.is_open { None } else { found.get(3).map(|default| default.as_str()) })
            .filter(|value| value.len() <= room);
        room -= value.map_or(0, str::len);
        value.unwrap_or(UNKNOWN).to_owned()
    });
    if word.starts_with('$') { text.split_whitespace().map(str::to_owned).collect() } else { vec![text.into_owned()] }
}
