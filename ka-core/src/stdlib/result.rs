//! `Result`.

use super::primitives::{Is, retype};
use ka_macros::twins;

#[twins(ResultTwins)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }

    fn is_ok_and<F: FnOnce(T) -> bool>(self, test: F) -> bool {
        self.map_or(false, test)
    }

    fn ok(self) -> Option<T> {
        self.map_or(None, Some)
    }

    fn err(self) -> Option<E> {
        self.map_or_else(Some, |_| None)
    }

    fn unwrap(self) -> T {
        self.expect("called `Result::unwrap()` on an `Err` value")
    }

    fn expect(self, message: &str) -> T {
        match self {
            Err(error) => panic!("{message}: {error:?}"),
            Ok(value) => value,
        }
    }

    fn unwrap_err(self) -> E {
        match self {
            Ok(value) => panic!("called `Result::unwrap_err()` on an `Ok` value: {value:?}"),
            Err(error) => error,
        }
    }

    fn unwrap_or(self, default: T) -> T {
        self.map_or(default, |value| value)
    }

    fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T {
        self.map_or_else(default, |value| value)
    }

    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or_else(|_| T::default())
    }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> {
        self.map_or_else(Err, |value| Ok(f(value)))
    }

    fn map_err<U, F: FnOnce(E) -> U>(self, f: F) -> Result<T, U> {
        self.map_or_else(|error| Err(f(error)), Ok)
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        self.map_or_else(|_| default, f)
    }

    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        match self {
            Ok(value) => f(value),
            Err(error) => default(error),
        }
    }

    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        self.map_or_else(Err, f)
    }

    fn or_else<U, F: FnOnce(E) -> Result<T, U>>(self, f: F) -> Result<T, U> {
        self.map_or_else(f, Ok)
    }

    fn is_err_and<F: FnOnce(E) -> bool>(self, test: F) -> bool {
        self.err().is_some_and(test)
    }

    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self.and_then(|_| other)
    }

    fn or<U>(self, other: Result<T, U>) -> Result<T, U> {
        self.or_else(|_| other)
    }

    fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        retype(Self::as_ref(self))
    }

    fn transpose<U>(self) -> Option<Result<U, E>>
    where
        T: Is<Option<U>>,
    {
        self.map_or_else(|error| Some(Err(error)), |inner| retype::<Option<U>>(inner).map(Ok))
    }
}
