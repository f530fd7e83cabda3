import numpy as np
import pytest
import shapely
from affine import Affine
from attrs import evolve

from hydrofw import InputError
from hydrofw.basin.directions import STEPS
from hydrofw.basin.sources import GaugeSite
from landscapes import AREA_KM2, RADIUS, build, disc, grid, height, place, raster, site, vectors


def drained_km2(basin):
    total = basin.area / 1e6
    for cell, below in enumerate(basin.downstream):
        assert below > cell or cell in [gauge.cell for gauge in basin.gauges]
        if below >= 0:
            total[below] += total[cell]
    return total


def mean(basin, values):
    return np.average(values, weights=basin.area)


def same(basin, other):
    names = ("area", "elevation", "downstream", "slope", "length", "cover")
    return all(np.allclose(getattr(basin, name), getattr(other, name)) for name in names)


def test_a_gauge_alone_finds_the_whole_round_basin(dem):
    basin = build(dem)
    assert drained_km2(basin)[-1] == pytest.approx(AREA_KM2, rel=0.04)
    x, y = np.random.default_rng(0).uniform(-RADIUS, RADIUS, (2, 20_000))
    assert mean(basin, basin.elevation) == pytest.approx(height(x, y)[np.hypot(x, y) < RADIUS].mean(), abs=15)
    assert basin.latitude == pytest.approx(28.025, abs=0.005)
    assert 700 < basin.cells < 1400
    on_river = (np.abs(basin.grid.centres[0] - place(0, 0)[0]) < 100) & (drained_km2(basin) > 20)
    assert basin.slope[on_river] == pytest.approx(0.05, rel=0.01)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:32644"])
def test_area_and_slope_do_not_depend_on_the_coordinate_system(dem, tmp_path, crs):
    options = {"outline": vectors(tmp_path / "outline.shp", [disc(0, 0, RADIUS)]), "cell_size_m": 300}
    expected = build(dem, **options)
    basin = build(raster(tmp_path / "dem.tif", *grid(crs=crs), crs), {"o": site(0, -RADIUS, crs=crs)}, **options)
    assert basin.area.sum() / 1e6 == pytest.approx(AREA_KM2, rel=0.01)
    assert mean(basin, basin.slope) == pytest.approx(mean(expected, expected.slope), rel=0.03)
    assert basin.latitude == pytest.approx(expected.latitude, abs=0.002)


def test_a_dem_stored_south_up_gives_the_same_basin(dem, tmp_path):
    values, (a, b, c, d, e, f, *_) = grid()
    assert same(build(raster(tmp_path / "flipped.tif", values[::-1], Affine(a, b, c, d, -e, f + 101 * e))), build(dem))


def test_coarser_cells_keep_the_gauges_areas_and_the_main_rivers(dem):
    sites = {"outlet": site(0, -RADIUS), "side": site(1000, 1000)}
    fine, coarse = (build(dem, sites, cell_size_m=size) for size in (100, 500))
    assert [gauge.name for gauge in coarse.gauges] == ["outlet", "side"]
    assert coarse.nesting.tolist() == [[True, True], [False, True]]
    assert coarse.gauge_area == pytest.approx(fine.gauge_area)
    assert coarse.cells == pytest.approx(fine.cells / 25, rel=0.1)
    x, y = fine.grid.centres
    for cell in np.flatnonzero(drained_km2(coarse) > 20):
        box = (abs(x - coarse.grid.centres[0][cell]) < 250) & (abs(y - coarse.grid.centres[1][cell]) < 250)
        assert drained_km2(coarse)[cell] == pytest.approx(drained_km2(fine)[box].max(), rel=0.1)


def test_a_gauge_beside_a_confluence_goes_to_the_stream_with_its_area(dem):
    main, side = build(dem, {"main": site(0, 300), "side": site(300, 300)}).gauge_area / 1e6
    assert main > 1.15 * side
    for area in (main, side, main + side):
        basin = build(dem, {"gauge": site(100, 200, area)})
        assert basin.gauge_area[0] / 1e6 == pytest.approx(area, rel=0.06)


def test_the_move_and_the_area_error_are_reported(dem):
    area = build(dem, {"gauge": site(0, -2000)}).gauge_area[0] / 1e6
    basin = build(dem, {"gauge": site(100, -2000, area * 1.005)})
    assert (basin.gauges[0].x, basin.gauges[0].y) == pytest.approx(place(0, -2000))
    assert "moved 100 m" in basin.notes[-1] and "-0.5%" in basin.notes[-1]


def test_a_gauge_may_be_in_degrees(dem):
    assert same(build(dem, {"outlet": evolve(site(0, -RADIUS, crs="EPSG:4326"), crs="EPSG:4326")}), build(dem))


@pytest.mark.parametrize(
    ("gauge", "message"),
    [
        (GaugeSite(x=place(0, -RADIUS)[1], y=place(0, -RADIUS)[0]), "swapped"),
        (site(0, -RADIUS, crs="EPSG:4326"), 'crs = "EPSG:4326"'),
        (site(0, -20_000), "outside the DEM"),
        (site(0, -RADIUS, AREA_KM2 * 1e6), "looks like m²"),
        (site(0, -3000, 400), "area_km2 is 400"),
        (evolve(site(0, -RADIUS), crs="somewhere"), "not a coordinate system"),
    ],
)
def test_a_misplaced_gauge_is_refused_with_the_likely_cause(dem, gauge, message):
    with pytest.raises(InputError, match=f"gauges.mine: .*{message}"):
        build(dem, {"mine": gauge})


def test_two_gauges_cannot_share_a_pixel(dem):
    with pytest.raises(InputError, match="same pixel as first"):
        build(dem, {"first": site(0, -2000), "second": site(10, -2000)})


@pytest.mark.parametrize("known", ["nothing", "area", "outline"])
@pytest.mark.parametrize("cut", ["cropped", "blanked"])
def test_a_basin_cut_by_the_dems_edge_is_refused(tmp_path, known, cut):
    values, transform = grid()
    values[:, 60:] = np.nan
    dem = raster(tmp_path / "dem.tif", values[:, :60] if cut == "cropped" else values, transform)
    outline = vectors(tmp_path / "outline.gpkg", [disc(0, 0, RADIUS)]) if known == "outline" else None
    with pytest.raises(InputError, match="DEM's edge"):
        build(dem, {"outlet": site(0, -RADIUS, AREA_KM2 if known == "area" else None)}, outline=outline)


@pytest.mark.parametrize("flag", [np.nan, 0, -9999, 32767, -3.4e38])
def test_a_dem_clipped_to_the_basin_is_whole(tmp_path, flag):
    values, transform = grid(lambda x, y: np.where(np.hypot(x, y) <= RADIUS, height(x, y), flag))
    basin = build(raster(tmp_path / "dem.tif", values, transform))
    assert basin.area.sum() / 1e6 == pytest.approx(AREA_KM2, rel=0.01)


def test_a_flat_lake_a_pit_and_a_hole_all_drain_to_the_outlet(dem, tmp_path):
    values, transform = grid()
    values[55:75, 44:57] = np.maximum(values[55:75, 44:57], 1975)
    values[30, 30], values[35:42, 47:54] = 1500, -9999
    basin = build(raster(tmp_path / "dem.tif", values, transform, nodata=-9999), cell_size_m=100)
    assert drained_km2(basin)[-1] == pytest.approx(build(dem).area.sum() / 1e6)
    assert np.isfinite([basin.elevation, basin.slope]).all() and basin.slope.min() == 0 and basin.length.min() > 0
    assert any("49 of" in note for note in basin.notes)


@pytest.mark.parametrize("gauge", [site(0, -RADIUS), site(150, -3800, 50), GaugeSite()])
def test_the_outline_wins_and_the_disagreement_is_reported(dem, tmp_path, gauge):
    extra, lacking = disc(-RADIUS, 0, 800).difference(disc(0, 0, RADIUS)), disc(RADIUS, 0, 1500)
    outline = disc(0, 0, RADIUS).union(disc(-RADIUS, 0, 800)).difference(lacking)
    basin = build(dem, {"outlet": gauge}, outline=vectors(tmp_path / "outline.geojson", [outline], "EPSG:4326"))
    assert drained_km2(basin)[-1] == pytest.approx(outline.area / 1e6, rel=0.005)
    words = next(note for note in basin.notes if "wins" in note).split()
    assert float(words[words.index("add") + 1]) == pytest.approx(3.25, abs=0.3)
    assert 0 <= float(words[words.index("drain") + 1]) - extra.area / 1e6 < 1.5


def test_an_outline_around_more_than_the_gauges_basin_does_not_inflate_it(dem, tmp_path):
    sites = {"side": site(1000, 1000)}
    basin = build(dem, sites, outline=vectors(tmp_path / "outline.shp", [disc(0, 0, RADIUS)]))
    assert basin.gauge_area == pytest.approx(build(dem, sites).gauge_area, rel=0.1)
    assert "left out" in basin.notes[-1]


def test_an_outline_of_another_place_is_refused(dem, tmp_path):
    with pytest.raises(InputError, match="no polygon lies on the DEM"):
        build(dem, outline=vectors(tmp_path / "outline.shp", [disc(50_000, 0, RADIUS)]))
    with pytest.raises(InputError, match="drain towards the gauges"):
        build(dem, {"o": site(5000, 0)}, outline=vectors(tmp_path / "box.shp", [shapely.box(-5e3, -5e3, 5e3, 5e3)]))


def herringbone(codes):
    """A DEM, and directions that are not its own: straight across to the main river, and then south."""
    direction, transform = grid(lambda x, y: np.select([x < -50, x > 50], [2, 6], 4))
    inside, _ = grid(lambda x, y: np.hypot(x, y) <= RADIUS)
    return np.where(inside, np.array(codes)[direction.astype(int)], 99).astype(np.uint8), transform


@pytest.mark.parametrize(
    ("coding", "codes"),
    [
        ("esri", (64, 128, 1, 2, 4, 8, 16, 32)),
        ("ldd", (8, 9, 6, 3, 2, 1, 4, 7)),
        ((7, 0, 1, 2, 3, 4, 5, 6), (7, 0, 1, 2, 3, 4, 5, 6)),
    ],
)
def test_the_users_flow_directions_are_followed_and_their_loops_mended(dem, tmp_path, coding, codes):
    values, transform = herringbone(codes)
    values[60, 50], values[20, 41] = codes[STEPS.index((-1, 0))], codes[STEPS.index((0, -1))]
    directions = raster(tmp_path / "d8.tif", values, transform, nodata=99)
    sites = {"middle": site(0, 0), "outlet": site(0, -RADIUS)}
    basin = build(dem, sites, flow_directions=directions, flow_codes=coding, cell_size_m=100)
    assert basin.gauge_area / 1e4 == pytest.approx([(values[:51] != 99).sum(), (values != 99).sum()])
    assert drained_km2(basin)[-1] == pytest.approx(basin.area.sum() / 1e6)
    assert any("4 pixels" in note and "circle" in note for note in basin.notes)


def test_flow_directions_in_another_coding_or_on_another_grid_are_refused(dem, tmp_path):
    values, transform = herringbone((8, 9, 6, 3, 2, 1, 4, 7))
    with pytest.raises(InputError, match="flow_codes"):
        build(dem, flow_directions=raster(tmp_path / "d8.tif", values, transform, nodata=99))
    with pytest.raises(InputError, match="one grid"):
        build(dem, flow_directions=raster(tmp_path / "coarse.tif", values, grid(pixels=50)[1]))


def test_a_large_dem_is_coarsened_and_too_many_cells_are_refused(dem, monkeypatch):
    monkeypatch.setattr("hydrofw.io.limits.CELLS", 1000)
    with pytest.raises(InputError, match=r"limit of 1,000; give .*cell_size_m = 300"):
        build(dem, cell_size_m=101)
    monkeypatch.setattr("hydrofw.io.rasters.MOST_PIXELS", 3000)
    basin = build(dem, cell_size_m=601)
    assert basin.area.sum() / 1e6 == pytest.approx(AREA_KM2, rel=0.08)
    assert "2× as wide" in basin.notes[1]
