//! The history, under the CF and UGRID conventions. Its *faces* are the triangles, and its *nodes* the model's cells.

use std::path::Path;

use anyhow::Result;
use netcdf3::DataSet;
use netcdf3::DataType::{F32, F64, I32};

use super::netcdf::{self, Declared, File, declare};
use crate::earth::{RADIUS, Vector, compass, latitude, longitude, midpoint};
use crate::model::{Model, Snapshot};

/// The name, location, units, standard name and long name of each field that changes.
const FIELDS: [[&str; 5]; 5] = [
    ["height", "node", "m", "", "height of the surface of the fluid"],
    ["u", "node", "m s-1", "eastward_wind", "eastward wind"],
    ["v", "node", "m s-1", "northward_wind", "northward wind"],
    ["edge_wind", "edge", "m s-1", "", "wind from the first node of the edge to the second"],
    ["vorticity", "face", "s-1", "atmosphere_upward_relative_vorticity", "relative vorticity"],
];

pub fn header(model: &Model, records: usize) -> DataSet {
    netcdf::header(model, "Shallow water on the sphere", |header| declare_contents(header, model, records))
}

fn declare_contents(header: &mut DataSet, model: &Model, records: usize) -> Declared {
    header.add_global_attr_string("Conventions", "CF-1.11 UGRID-1.0")?;
    let command = netcdf::options(model).map(|(name, value)| format!("--{name} {value}"));
    header.add_global_attr_string("history", format!("globe {}", command.join(" ")))?;
    header.set_unlimited_dim("time", records)?;
    let time = [
        ("standard_name", "time"),
        ("units", "seconds since 2000-01-01"),
        ("calendar", "standard"),
        ("units_metadata", "leap_seconds: none"),
        ("axis", "T"),
    ];
    declare(header, "time", F64, &["time"], &time)?;
    declare_mesh(header, model)?;

    let mut field = |[name, location, units, standard_name, long_name]: [&str; 5], ty, dims: &[&str]| {
        let coordinates = format!("{location}_lon {location}_lat");
        let mut attributes = vec![("long_name", long_name), ("standard_name", standard_name), ("units", units)];
        attributes.extend([("mesh", "mesh"), ("location", location), ("coordinates", &coordinates)]);
        attributes.retain(|(_, value)| !value.is_empty());
        declare(header, name, ty, dims, &attributes)
    };
    field(["area", "node", "m2", "cell_area", "area of the cell around the node"], F64, &["node"])?;
    field(["ground", "node", "m", "surface_altitude", "height of the ground"], F64, &["node"])?;
    FIELDS.into_iter().try_for_each(|own| field(own, F32, &["time", own[1]]))
}

fn declare_mesh(header: &mut DataSet, Model { grid, .. }: &Model) -> Declared {
    declare(header, "mesh", I32, &[], &[("cf_role", "mesh_topology"), ("long_name", "icosahedral mesh")])?;
    header.add_var_attr_i32("mesh", "topology_dimension", vec![2])?;
    for (location, count) in [("node", grid.cells), ("edge", grid.edges), ("face", grid.vertices)] {
        let (lon, lat) = (format!("{location}_lon"), format!("{location}_lat"));
        header.add_fixed_dim(location, count)?;
        header.add_var_attr_string("mesh", &format!("{location}_coordinates"), format!("{lon} {lat}"))?;
        declare(header, &lon, F64, &[location], &[("standard_name", "longitude"), ("units", "degrees_east")])?;
        declare(header, &lat, F64, &[location], &[("standard_name", "latitude"), ("units", "degrees_north")])?;
    }
    for (location, slots, count) in [("edge", "two", 2), ("face", "three", 3)] {
        let (name, role) = (format!("{location}_nodes"), format!("{location}_node_connectivity"));
        header.add_fixed_dim(slots, count)?;
        header.add_var_attr_string("mesh", &role, &name)?;
        let long_name = format!("nodes of each {location}");
        declare(header, &name, I32, &[location, slots], &[("cf_role", &role), ("long_name", &long_name)])?;
        header.add_var_attr_i32(&name, "start_index", vec![0])?;
    }
    Ok(())
}

pub struct History<'a> {
    file: File<'a>,
    records: usize,
    ground: Vec<f64>,
    area: Vec<f64>,
}

impl<'a> History<'a> {
    pub fn create(path: &Path, header: &'a DataSet, Model { mesh, case, .. }: &Model) -> Result<Self> {
        let ground = Vec::from_iter(mesh.centres.iter().map(|&centre| case.definition().ground_at(centre)));
        let area = Vec::from_iter((0..mesh.centres.len()).map(|c| mesh.cell_area(c)));
        let middles = Vec::from_iter(mesh.e2c.iter().map(|&[a, b]| midpoint(mesh.centres[a], mesh.centres[b])));
        let mut file = File::create(path, header)?;
        file.write(|file| {
            file.write_var_i32("mesh", &[0])?;
            for (location, points) in [("node", &mesh.centres), ("edge", &middles), ("face", &mesh.vertices)] {
                let degrees =
                    |angle: fn(Vector) -> f64| Vec::from_iter(points.iter().map(|&own| angle(own).to_degrees()));
                file.write_var_f64(&format!("{location}_lon"), &degrees(longitude))?;
                file.write_var_f64(&format!("{location}_lat"), &degrees(latitude))?;
            }
            for (name, nodes) in [("edge_nodes", mesh.e2c.as_flattened()), ("face_nodes", mesh.v2c.as_flattened())] {
                file.write_var_i32(name, &Vec::from_iter(nodes.iter().map(|&node| node as i32)))?;
            }
            file.write_var_f64("area", &area)?;
            file.write_var_f64("ground", &ground)
        })?;
        Ok(Self { file, records: 0, ground, area })
    }

    pub fn add(&mut self, model: &Model, Snapshot { depth, wind, vorticity }: &Snapshot) -> Result<()> {
        let mesh = &model.mesh;
        // Perot's reconstruction: each outflow counts by how far from the centre it leaves.
        let (u, v) = mesh
            .centres
            .iter()
            .enumerate()
            .map(|(c, &centre)| {
                let moment = |&e: &usize| {
                    let [a, b] = mesh.e2v[e].map(|v| mesh.vertices[v]);
                    mesh.outward(c, e) * wind[e] * mesh.length(e) * RADIUS * (midpoint(a, b) - centre)
                };
                let vector = mesh.c2e[c].iter().map(moment).sum::<Vector>() / self.area[c];
                compass(centre).map(|direction| vector.dot(direction)).into()
            })
            .unzip();
        let height = depth.iter().zip(&self.ground).map(|(depth, ground)| depth + ground).collect();
        let fields: [Vec<f64>; 5] = [height, u, v, wind.to_vec(), vorticity.to_vec()];

        let record = self.records;
        self.records += 1;
        self.file.write(|file| {
            file.write_record_f64("time", record, &[model.step as f64 * model.setting.dt])?;
            FIELDS.iter().zip(fields).try_for_each(|([name, ..], values)| {
                file.write_record_f32(name, record, &Vec::from_iter(values.iter().map(|&value| value as f32)))
            })
        })
    }

    pub fn finish(self) -> Result<()> {
        self.file.finish()
    }
}
