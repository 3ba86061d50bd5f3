"""What a handover says, in English and Simplified Chinese. The Chinese is model-written."""

import re
from datetime import datetime
from typing import Literal

from vouchline_workflows.handover.models.api import zone_named
from vouchline_workflows.handover.models.summary import Item, SectionView, Summary

Language = Literal["en", "zh"]

_LABELS = {
    "title": ("Shift handover", "交接班摘要"),
    "ward": ("Ward handover", "病区交接班"),
    "patient": ("Patient", "患者"),
    "encounter": ("Encounter", "就诊"),
    "born": ("born", "出生日期"),
    "male": ("male", "男"),
    "female": ("female", "女"),
    "window": ("As known at", "截止时间"),
    "since": ("Results and doses since", "结果与给药起始时间"),
    "to_confirm": ("To confirm", "待确认"),
    "nothing_to_confirm": ("Nothing was found to confirm.", "未发现待确认事项。"),
    "incomplete": (
        "Incomplete: a source could not be read in full.",
        "内容不完整：有数据源未能完整读取。",
    ),
    "no_page": ("No page could be made.", "未能生成摘要。"),
    "labs": ("Laboratory results", "检验结果"),
    "vitals": ("Vital signs", "生命体征"),
    "orders": ("Medication orders", "用药医嘱"),
    "observations": ("Scores, outputs and other findings", "评分、出量及其他观察结果"),
    "administrations": ("Administration records", "给药记录"),
    "allergies": ("Allergies", "过敏史"),
    "item": ("Item", "项目"),
    "value": ("Value", "结果"),
    "dose": ("Dose", "剂量"),
    "happened": ("Time", "发生时间"),
    "available": ("Available", "可获取时间"),
    "fetched": ("Fetched", "读取时间"),
    "source": ("Source", "来源"),
    "version": ("version", "版本"),
    "all_readings": ("Every reading", "全部记录"),
    "specimen": ("specimen: {}", "标本：{}"),
    "repeat": ("repeated since: {}", "此后复查：{}"),
    "ended_time": ("over by {}", "已于 {} 前结束"),
    "doses_missed": ("due without a record: at least {}", "应给药而无记录：至少 {} 次"),
    "left_out": ("Not on this page: {}.", "未列入本页：{}。"),
    "out_of_scope": (
        "Also on this ward at the cutoff, but outside this token’s scope: {}.",
        "截止时间在本病区、但不在此令牌权限内的患者：{} 人。",
    ),
    "order_of_patients": (
        "In the order of what the sources flag or lack, which is no triage.",
        "按数据源的标记和缺失情况排序，不代表病情分级。",
    ),
    "latest_of": ("The latest of each, of {} in all.", "各项最近一次，共 {} 条。"),
    "nothing_flagged": ("Nothing flagged by the sources", "数据源未标记异常"),
    "flagged_labs": (
        "Flagged, late and changed results: {} of {}",
        "异常、延迟或变更的结果：{} 条，共 {} 条",
    ),
    "record": ("The source record", "原始记录"),
    "withheld": (
        "What was not known at the cutoff is left out of this record.",
        "截止时间尚不可知的内容已从此记录中略去。",
    ),
    "back": ("Back to the handover", "返回交接班摘要"),
    "acknowledge": ("I have read this page", "确认已阅"),
    "acknowledged": ("Acknowledged by", "已阅"),
    "print": ("Print", "打印"),
    "disclaimer": (
        "A summary of records. It is no diagnosis, and no advice.",
        "本页仅为记录摘要，不构成诊断或诊疗建议。",
    ),
    # Flags.
    "pending": ("Pending", "待出结果"),
    "history_unavailable": ("Can’t be rebuilt", "无法还原"),
    "time_unclear": ("Time unclear", "时间不明确"),
    "revised_since": ("Record changed since", "此后记录有变更"),
    "stored_later": ("Stored after the cutoff", "截止时间后入库"),
    "history_gap": ("Versions missing", "版本不全"),
    "corrected": ("Corrected", "已更正"),
    "preliminary": ("Preliminary", "初步结果"),
    "conflicting_copies": ("Copies differ", "副本不一致"),
    "not_understood": ("Read the source", "请查看原始记录"),
    "other_focus": ("Not of the patient", "非患者本人"),
    "no_encounter": ("No encounter", "未关联就诊"),
    "missing_issued": ("No issue time", "缺少报告时间"),
    "undated": ("Undated", "缺少发生时间"),
    "imprecise_time": ("Imprecise time", "时间不精确"),
    "no_time_zone": ("Time zone assumed", "时区为推定"),
    "missing_unit": ("No unit", "缺少单位"),
    "no_value": ("No value", "无结果值"),
    "uncategorised": ("No category", "未分类"),
    "high": ("↑ High", "↑ 偏高"),
    "low": ("↓ Low", "↓ 偏低"),
    "abnormal": ("Abnormal", "异常"),
    "critical": ("Critical", "危急值"),
    "no_administration": ("No dose on record", "未见给药记录"),
    "as_needed": ("As needed", "必要时"),
    "not_started": ("Starts later", "尚未开始"),
    "on_hold": ("On hold", "已暂停"),
    "do_not_give": ("Do not give", "禁止给药"),
    "unknown_drug": ("Drug unknown", "药品不明"),
    "not_given": ("Not given", "未给药"),
    "running": ("Still running", "仍在给药"),
    "stopped": ("Stopped", "已停止"),
    "ended": ("Ended", "已结束"),
    "cancelled": ("Cancelled", "已取消"),
    "earlier": ("Drawn or done before the window", "采集或发生于本时段之前"),
    "note_withheld": ("Undated note left out", "未注明时间的备注已略去"),
    "after_stop": ("Given after the stop", "停嘱后给药"),
    "no_order": ("No order found", "未找到医嘱"),
    "new_allergy": ("New allergy", "新增过敏记录"),
    "report_unread": ("Attached report not read", "附件报告未读取"),
    "only_ordered": ("Ordered, no result on record", "已开单，未见结果"),
    "missed_doses": ("Doses missing", "给药记录不足"),
    "schedule_unchecked": ("Doses not counted", "未核对给药次数"),
    "none_known": ("None known", "否认过敏"),
    "not_asked": ("Not asked", "未询问"),
    "unconfirmed": ("Unconfirmed", "未证实"),
    "refuted": ("Refuted", "已排除"),
    "inactive": ("No longer active", "已不再活动"),
}
_LEFT_OUT = {
    "earlier": ("{} from before the window", "本时段之前 {} 条"),
    "later": ("{} from after the cutoff", "截止时间之后 {} 条"),
    "voided": ("{} entered in error", "录入错误 {} 条"),
    "elsewhere": ("{} of another encounter", "其他就诊 {} 条"),
    "unordered": ("{} only drafted or proposed", "草稿或建议 {} 条"),
}
_CONCERNS = {
    "critical": ("Critical", "危急值"),
    "unread": ("Incomplete", "内容不完整"),
    "allergies_changed": ("Allergy list changed since", "此后过敏记录有变更"),
    "medication": ("Doses to confirm", "给药待确认"),
    "abnormal": ("Out of range", "结果异常"),
    "no_vitals": ("No vital signs", "无生命体征记录"),
    "was_critical": ("Critical earlier, repeated since", "曾有危急值，已复查"),
    "orders_changed": ("Orders changed since", "此后医嘱有变更"),
    "new_report": ("New report", "新报告"),
    "allergies_unrecorded": ("No allergy record", "无过敏记录"),
    "allergy_conflict": ("Allergy records disagree", "过敏记录不一致"),
    "outside_stay": ("Outside the encounter", "不在就诊期间"),
    "stale_import": ("Import last changed", "导入记录最后更新于"),
    "linked_encounter": ("Another encounter left out", "另一就诊未列入"),
    "results_elsewhere": ("Results in another encounter", "其他就诊有结果"),
    "test_orders_unread": ("Orders for tests not read", "检验医嘱未读取"),
    "news": ("Late, changed or stopped", "延迟报告、变更或停止"),
}
_STATEMENTS = {
    "none_in_window": (
        "None in this window. The source holds other records.",
        "本时段内无记录，数据源中另有其他记录。",
    ),
    "none_at_cutoff": (
        "No record stood at the cutoff. The source holds others.",
        "截止时间无有效记录，数据源中另有其他记录。",
    ),
    "no_records": ("The source returned no records.", "数据源未返回记录。"),
    "pending": ("Nothing had been issued by the cutoff.", "截止时间前尚未出具。"),
    "unavailable": (
        "The source is unavailable, so this is unknown.",
        "数据源不可用，情况未知。",
    ),
    "asserted_none": (
        "Someone recorded that none is known, as far as this says:",
        "有人记录为无已知过敏，范围如下：",
    ),
    "not_asked": (
        "The record says that this was not asked, or could not be found out.",
        "记录显示未询问或无法获知。",
    ),
}
# What is to confirm, in the order of the page.
_REASONS = {
    "unavailable": ("The source is unavailable.", "数据源不可用。"),
    "partial": ("A part of the source could not be used.", "数据源的部分内容无法使用。"),
    "stale_import": (
        "The imported record last changed before the cutoff. What came after that is missing.",
        "导入的记录最后更新于截止时间之前，此后的内容未列入本页。",
    ),
    "test_orders_unread": (
        "The orders for tests were not read. A test that has no result yet may be missing.",
        "未读取检验医嘱，尚无结果的检验可能未列入本页。",
    ),
    "outside_stay": ("The cutoff lies outside this encounter.", "截止时间不在本次就诊期间内。"),
    "critical": ("The source flags this as critical.", "来源标记为危急值。"),
    "allergies_changed": (
        "The allergy list changed after the cutoff. Read it in the source before giving a drug.",
        "过敏记录在截止时间后有变更，给药前请在源系统中查看。",
    ),
    "new_allergy": (
        "This allergy was recorded or changed in this window.",
        "此过敏记录在本时段内新增或变更。",
    ),
    "after_stop": (
        "Given after its order was stopped, ended or put on hold.",
        "在医嘱停止、结束或暂停之后给药。",
    ),
    "no_order": (
        "Given, and no order on record could be matched to it.",
        "已给药，但未能匹配到医嘱。",
    ),
    "report_unread": (
        "An attached report was not read. Open it in the source system.",
        "附件报告未能读取，请在源系统中查看。",
    ),
    "missed_doses": (
        "Fewer doses are on record than the order’s timing calls for.",
        "给药记录少于医嘱频次的要求。",
    ),
    "corrected": ("Corrected since it was first issued.", "首次报告后已更正。"),
    "revised_since": (
        "Corrected or changed after the cutoff. The change is not on this page.",
        "截止时间后有更正或变更，变更内容未列入本页。",
    ),
    "stopped": ("Stopped in this window.", "已在本时段内停止。"),
    "cancelled": ("Cancelled in this window.", "已在本时段内取消。"),
    "orders_changed": (
        "Orders were written or changed after the cutoff.",
        "截止时间后有新开或变更的医嘱。",
    ),
    "results_elsewhere": (
        "Results of another encounter came in this window. They are not on this page.",
        "本时段内有其他就诊的结果，未列入本页。",
    ),
    "allergy_conflict": (
        "“None known” is on record beside an allergy.",
        "“否认过敏”与过敏记录同时存在。",
    ),
    "allergies_unrecorded": (
        "No allergy record was found. That does not mean that there is no allergy.",
        "未找到过敏记录，这并不代表没有过敏。",
    ),
    "not_asked": ("Allergies were not asked about, or are unknown.", "未询问过敏史，或无法获知。"),
    "pending": ("Not available by the cutoff.", "截止时间前尚未出具。"),
    "preliminary": ("The final result was still to come.", "最终结果尚未出具。"),
    "not_given": ("Recorded as not given.", "记录为未给药。"),
    "no_administration": (
        "An active order with no administration on record in this window.",
        "医嘱有效，但本时段内未见给药记录。",
    ),
    "linked_encounter": (
        "Another encounter of this stay overlaps the window. Its records are not on this page.",
        "本次住院的另一就诊与本时段重叠，其记录未列入本页。",
    ),
    "history_unavailable": (
        "It changed after the cutoff or at an unknown time, and its state then can’t be rebuilt.",
        "记录在截止时间后或不明时间有变更，无法还原其当时的状态。",
    ),
    "time_unclear": (
        "Its time doesn’t show whether it was known by the cutoff.",
        "根据其时间无法判断截止时间前是否已知。",
    ),
    "history_gap": (
        "Versions are missing, so another may have held at the cutoff.",
        "版本不全，截止时间有效的可能是其他版本。",
    ),
    "conflicting_copies": ("The source holds copies that differ.", "数据源中存在不一致的副本。"),
    "not_understood": (
        "Its status or a modifier is not understood. Read it in the source system.",
        "无法识别其状态或修饰信息，请在源系统中查看。",
    ),
    "other_focus": (
        "It is about someone or something other than the patient, such as a fetus or a device.",
        "其对象不是患者本人，可能是胎儿或设备等。",
    ),
    "unknown_drug": ("The record doesn’t say which drug.", "记录未说明药品。"),
    "missing_unit": ("The value has no unit.", "结果缺少单位。"),
    "no_encounter": (
        "It names no encounter, so it may belong to another.",
        "未关联就诊，可能属于其他就诊。",
    ),
}
REASONS = tuple(_REASONS)


def local_time(written: str | datetime | None, summary: Summary) -> str:
    """In the page's zone. With the offset, on a night when the clocks change."""
    text = written.isoformat() if isinstance(written, datetime) else (written or "").strip()
    zone = zone_named(summary.timezone)
    try:
        time = datetime.fromisoformat(text.upper() if re.search(r"[Tt ]\d", text) else "")
        time = time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)
    except (ValueError, OverflowError):
        return text or "—"
    shown = (
        f"{time:%m-%d %H:%M}" if time.year == summary.cutoff_time.year else f"{time:%Y-%m-%d %H:%M}"
    )
    clocks_change = summary.window_start.utcoffset() != summary.cutoff_time.utcoffset()
    return f"{shown} {time:%z}" if clocks_change else shown


class Words:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._place = ("en", "zh").index(language)

    def label(self, code: str) -> str:
        return _LABELS[code][self._place] if code in _LABELS else code

    def statement(self, code: str) -> str:
        return _STATEMENTS[code][self._place] if code in _STATEMENTS else ""

    def reason(self, code: str) -> str:
        return _REASONS[code][self._place]

    def concern(self, code: str) -> str:
        return _CONCERNS[code][self._place] if code in _CONCERNS else self.label(code)

    def notices(self, summary: Summary, name: str) -> list[str]:
        """What must stand above a section's items, so that they aren't read alone."""
        wanted = (f"{name}_changed", "test_orders_unread")
        about = (each.reason for each in summary.to_confirm if each.section == name)
        return [self.reason(each) for each in about if each in wanted]

    def left_out(self, section: SectionView) -> str:
        counts = [
            words[self._place].format(f"{count:,}")
            for why, words in _LEFT_OUT.items()
            for counted, count in section.left_out.items()
            if counted == why
        ]
        return self.label("left_out").format(", ".join(counts)) if counts else ""

    def remarks(self, item: Item, summary: Summary) -> str:
        """All that stands beside an item's value and flags."""
        facts = {
            "specimen": item.specimen,
            "ended_time": item.ended_time and local_time(item.ended_time, summary),
            "doses_missed": item.doses_missed,
            "repeat": item.repeat,
        }
        said = (self.label(name).format(each) for name, each in facts.items() if each)
        return "; ".join(filter(None, (item.note, *said)))
