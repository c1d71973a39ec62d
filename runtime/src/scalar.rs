pub trait Scalar: Copy + Default {}
impl Scalar for f64 {}
impl Scalar for f32 {}
