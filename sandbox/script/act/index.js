// Acting on a page. The input itself is real and comes from Go; these functions aim it and read back what it did.

export { aim, aimThrough, nextPaint, picturePoint } from "./aim.js";
export { conceal, maskForPrint, unmaskAfterPrint, veil } from "./conceal.js";
export { dropPoint, standingOf } from "./drag.js";
export { concealTyping, enterBox, enterField, fieldOrigin, holdsFocus, insertUnseen, pasteLines, readField, setField } from "./field.js";
export { attachedCount, awaitDrop, dropIsWelcome, fileInputOf, fileInputRules } from "./files.js";
export { chooseNative, findOption, isNativeOption, noteOptions, optionElement, readChoice, refocusIfStillClosed, scrollOptions, searchField } from "./options.js";
export { leftToScroll, screenMiddle, scrollAround, scrollPage } from "./scroll.js";
export { closeSights } from "./sights.js";
export { sliderSpan, sliderValue } from "./slider.js";
export { checkedState, takeFocus } from "./state.js";
