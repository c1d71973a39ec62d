//! The planet, and geometry on its surface. A point is a unit vector, with the north pole along `z`.

pub use glam::DVec3 as Vector;

/// In metres.
pub const RADIUS: f64 = 6.37122e6;
/// In radians per second.
pub const ROTATION: f64 = 7.292e-5;
pub const GRAVITY: f64 = 9.80616;
/// In seconds.
pub const DAY: f64 = 86_400.0;

pub fn point(longitude: f64, latitude: f64) -> Vector {
    Vector::new(latitude.cos() * longitude.cos(), latitude.cos() * longitude.sin(), latitude.sin())
}

/// From -π to π.
pub fn longitude(point: Vector) -> f64 {
    point.y.atan2(point.x)
}

pub fn latitude(point: Vector) -> f64 {
    point.z.atan2(point.truncate().length())
}

/// The directions east and north.
pub fn compass(point: Vector) -> [Vector; 2] {
    let east = Vector::new(-longitude(point).sin(), longitude(point).cos(), 0.0);
    [east, point.cross(east)]
}

pub fn midpoint(a: Vector, b: Vector) -> Vector {
    (a + b).normalize()
}

/// In metres.
pub fn distance(a: Vector, b: Vector) -> f64 {
    2.0 * RADIUS * (0.5 * a.distance(b)).asin()
}

/// The area of a triangle, in square metres. It is negative if the corners run clockwise.
pub fn area([a, b, c]: [Vector; 3]) -> f64 {
    2.0 * RADIUS * RADIUS * a.dot((b - a).cross(c - a)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
}

/// The point that is equally far from the corners of an anticlockwise triangle.
pub fn circumcentre([a, b, c]: [Vector; 3]) -> Vector {
    (b - a).cross(c - a).normalize()
}
