"""Which stored results a report shows."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import morphlib as ml
from morphlib.data.items import sentences_of
from morphlib.runs import report
from morphlib.runs.run import Run
from morphlib.studies.corpus import Counts, sheet_for
from morphlib.studies.generation import Generation
from morphlib.studies.inputs import Sample, whole_derivatives
from morphlib.studies.tagging import Tagging, accuracies


@pytest.fixture
def generate(small_run):
    def generate(name, **changes):
        run = Run(**small_run | changes)
        return run.obtain(Generation.of(run.parameters, name, run.cells()[0]))

    return generate


@pytest.fixture
def tag(small_run):
    def tag(composition, **changes):
        run = Run(**small_run | changes)
        return run.obtain(Tagging.of(run.parameters, run.parameters.treebank[0], composition, "frozen", 0))

    return tag


@pytest.fixture
def shown(small_run):
    """What a report finds that is given nothing but the folder."""
    return lambda **changes: Run(**{"out": small_run["out"]} | changes).results()


def folders(found):
    return {result.folder for result in found.shown}


def edit(treebank):
    [file] = treebank.iterdir()
    file.write_text(file.read_text("utf-8").replace("evler", "okullar"), "utf-8")


def test_the_report_needs_no_parameters_and_shows_the_last_training_asked_for(generate, shown):
    first, second = generate("bert+", epochs=1), generate("bert+", epochs=2)
    assert folders(shown()) == {second.folder}
    assert shown().left_out().reason.to_dict() == {
        first.folder.name: "a later run with other inputs replaced it"
    }
    generate("bert+", epochs=1)
    assert folders(shown()) == {first.folder}


def test_a_report_says_how_far_taggers_were_trained_and_what_a_verdict_lacks(tag, shown):
    tag("first", epochs=2)
    words = tag("rnn", epochs=2).table("statistics").train[0]
    page = report.write(shown()).read_text("utf-8")
    assert f"had 2 epochs on {words:,} words" in page
    assert "comparisons: rnn − sum; rnn − mean; lead over sum; lead over mean." in page


def test_other_test_items_need_no_new_training_and_never_share_a_column(generate, shown, small_run):
    chance, first, second = generate("random"), generate("bert+"), generate("bert+", test_size=3)
    assert len(first.predictions) > len(second.predictions) == 3
    assert len(list(small_run["out"].glob("store/training-*/model"))) == 1
    assert folders(shown()) == {second.folder}
    assert "other test items" in shown().left_out().reason[chance.folder.name]


def test_without_save_no_weights_stay(generate, small_run):
    assert generate("bert+", save=False).has("predictions")
    assert not list(small_run["out"].rglob("*.safetensors"))


def test_an_edited_treebank_hides_its_scores_and_a_column_never_mixes_versions(tag, shown, small_run):
    tag("first"), tag("sum")
    edit(small_run["treebank"])
    assert not shown().shown and set(shown().left_out().reason) == {"bank has changed"}
    again = tag("sum")
    assert folders(shown()) == {again.folder}


@pytest.mark.parametrize("change", [{"epochs": 2}, {"recipe": "paper"}, {"rates": 1e-4}, {"batch_size": 3}])
def test_compositions_that_were_trained_differently_are_never_compared(tag, shown, change):
    first, rnn = tag("first"), tag("rnn", **change)
    assert folders(shown()) == {rnn.folder}
    assert "trained differently" in shown().left_out().reason[first.folder.name]
    alike = tag("first", **change)
    assert folders(shown()) == {rnn.folder, alike.folder}


def test_treebanks_of_one_name_stay_apart(tag, shown, small_run, tmp_path):
    one, two = (shutil.copytree(small_run["treebank"], tmp_path / name / "bank") for name in ("v1", "v2"))
    edit(two)
    first, _ = tag("first", treebank=one), tag("first", treebank=two)
    assert set(accuracies(shown()).part) == {"v1/bank", "v2/bank"}
    assert folders(shown(treebank=one)) == {first.folder}


def test_models_of_one_name_stay_apart_and_are_not_called_bert(generate, shown, tiny_bert, tmp_path):
    for name in "ab":
        generate("bert", model=shutil.copytree(tiny_bert, tmp_path / name / "final"))
    assert {result.name for result in shown().shown} == {"a/final", "b/final"}


def test_changed_code_or_a_damaged_file_hides_a_result(generate, shown, monkeypatch):
    result = generate("random")
    (result.folder / "predictions.parquet").write_text("damaged")
    assert shown().left_out().reason.tolist() == ["it is damaged or deleted"]
    monkeypatch.setattr("morphlib.studies.records.code_version", lambda cls: "new")
    assert shown().left_out().reason.tolist() == ["the code that computes it has changed"]


def test_results_on_other_data_are_never_mixed(generate, shown, items, small_run, tmp_path):
    items[::2].to_parquet(other := tmp_path / "other.parquet")
    first, second = generate("random"), generate("bert", items=other)
    assert folders(shown()) == {second.folder} and shown().corpus == "other.parquet"
    assert folders(shown(items=small_run["items"])) == {first.folder}


def test_moved_data_is_found_again_by_naming_it(generate, shown, small_run, tmp_path):
    result = generate("random")
    (tmp_path / "moved").mkdir()
    moved = shutil.move(small_run["items"], tmp_path / "moved")
    assert not shown().shown and folders(shown(items=moved)) == {result.folder}


def test_a_corrected_encoding_is_another_result(generate, items, tmp_path):
    items.assign(left="Café " + items.left).to_csv(path := tmp_path / "items.csv", index=False)
    assert generate("random", items=path, encoding="cp1252").predictions.left.iloc[0][:4] == "CafÃ"
    assert generate("random", items=path).predictions.left.iloc[0][:4] == "Café"


def test_items_that_come_split_keep_their_own_setting(generate, items, tmp_path):
    ml.split(items.drop(columns="part"), "SHARED").to_parquet(path := tmp_path / "shared.parquet")
    assert generate("random", items=path, setting="SPLIT").labels["setting"] == "SHARED"
    assert generate("random", setting="SHARED").labels["setting"] == "SPLIT"


def test_each_corpus_has_its_own_sheet(tmp_path, dump):
    one, other = (Run(corpus=dump(name, name=name)).data for name in ("one", "other"))
    sheet_for(one, tmp_path).touch()
    assert sheet_for(one, tmp_path).name == "analyses.csv" != sheet_for(other, tmp_path).name


def test_a_copied_folder_gives_the_same_report(generate, tag, shown, small_run, tmp_path):
    generate("bert+", epochs=2), generate("bert+", epochs=1), generate("bert"), tag("first")
    (run := Run(**small_run)).obtain(Counts(run.data))
    copy = shutil.copytree(small_run["out"], tmp_path / "copy", copy_function=shutil.copy)
    page = report.write(shown()).read_text("utf-8")
    assert report.write(shown(out=copy)).read_text("utf-8") == page
    assert str(tmp_path) not in page and "not run<" not in page
    assert pd.read_csv(copy / "report/table04.csv").value.dtype == float


def test_an_empty_bin_is_a_message_with_counts_and_a_dash(generate, shown):
    with pytest.raises(ValueError, match=r"too few items.*0 in test"):
        _ = generate("lstm", bin=7).predictions
    assert shown().scores("generation").value.isna().all()


@pytest.mark.parametrize("overlap", [False, True])
def test_only_the_paper_trains_on_held_out_sentences(overlap, small_run, items, tmp_path):
    twin = items[items.part == "test"][:1].assign(part="train")
    pd.concat([items, twin]).to_parquet(path := tmp_path / "twins.parquet")
    run = Run(**small_run | {"items": path, "overlap": overlap})
    train = Sample.of(run.parameters, run.data, run.cells()[0], "train").load(run.bench)
    assert sentences_of(twin).isin(sentences_of(train)).all() == overlap


def test_whole_derivatives_keep_their_sentences(items):
    chosen = whole_derivatives(items, 21, seed=0)
    assert len(chosen) == 22 and set(chosen.derivative.value_counts()) == {2}


def test_a_sample_that_is_even_over_affixes_has_no_micro_mrr(generate, shown):
    for sampling, has_micro in ("affixes", False), ("derivatives", True):
        generate("random", test_size=4, sampling=sampling)
        assert ("micro MRR" in set(shown().scores("generation").measure)) == has_micro


def test_every_stored_result_is_read(generate, small_run):
    results = [generate("bert+", epochs=1), generate("bert+", epochs=2)]
    scores = (
        ml.results(small_run["out"]).query("measure == 'macro MRR' and words == 'all'").set_index("result")
    )
    assert scores.value.to_dict() == pytest.approx(
        {one.folder.name: ml.mrr(one.predictions) for one in results}
    )
    assert scores.current[[one.folder.name for one in results]].tolist() == [False, True]


def test_results_of_the_last_release_are_read(shown):
    out = Path(__file__).parent / "format1" / "results"
    scores = ml.results(out).query("words == 'all'").set_index(["study", "model", "measure"]).sort_index()
    expected = pd.read_csv(out / "scores.csv", index_col=[0, 1, 2])  # as that release gave them
    assert scores.value[expected.index].tolist() == pytest.approx(expected.value.tolist())
    assert scores.result.nunique() == len(list(out.glob("store/*")))
    assert set(shown(out=out).left_out().reason) == {"an earlier release made it"}
