// The two players of a comparison page. The one that was used last is active, and the other shows the same footage.

/** @import { CardBoard } from "./card_board.js" */
/** @import { Player } from "./player.js" */
/** @import { PlayerGroup } from "./player_group.js" */

import { addAppEventListener } from "./app_events.js";
import { getEventTarget, queryElement, readEmbeddedJson } from "./dom.js";
import { SEEK_EPSILON_SECONDS } from "./player_source.js";

/**
 * @typedef {object} Change
 * @property {[number, number][]} times The start and end in seconds, in version A and in version B.
 * @property {boolean} reversed
 */

const MAX_DRIFT_SECONDS = 0.2;
const MIN_PLAYBACK_RATE = 0.25;
const MAX_PLAYBACK_RATE = 4;

/**
 * Load both versions, show the first changed shot, and keep the players synchronised.
 * @param {CardBoard} board
 */
export function enableVersionPlayers(board) {
  const { playerGroup } = board;
  /** @type {Change[]} */
  const changes = readEmbeddedJson("#changes");
  /** @param {{ player: Player }} detail */
  const handlePlayerChange = ({ player }) => {
    if (player === playerGroup.activePlayer) synchronisePlayers(playerGroup, changes);
  };
  addAppEventListener("timechange", handlePlayerChange);
  addAppEventListener("playchange", handlePlayerChange);
  for (const player of playerGroup.players) {
    for (const name of ["pointerdown", "focusin"]) {
      player.root.addEventListener(name, (event) => {
        // Activation unmutes the player, so the click on its mute button would mute it again.
        if (getEventTarget(event).closest(".mute")) return;
        if (!player.root.matches(".active")) activatePlayer(playerGroup, player);
      });
    }
    player.video.addEventListener("volumechange", () => {
      if (!player.video.muted) activatePlayer(playerGroup, player);
    });
  }
  document.addEventListener("click", (event) => {
    const target = getEventTarget(event);
    const changeLink = target.closest("#versions a");
    if (changeLink) {
      board.seekToElement(queryElement(`${changeLink.getAttribute("href")} h2 button`), { shouldPlay: true });
    }
    if (changeLink || target.closest("[data-start]")) activatePlayer(playerGroup, board.player);
  });

  for (const [index, player] of playerGroup.players.entries()) player.showSource(board.sources[index], 0);
  activatePlayer(playerGroup, playerGroup.players[1]);
  if (board.cards.length) {
    board.seekToElement(board.cards[0]);
    activatePlayer(playerGroup, board.player);
  }
}

/**
 * Make `activePlayer` the one that the keyboard controls, and the only one that is audible.
 * @param {PlayerGroup} playerGroup
 * @param {Player} activePlayer
 */
function activatePlayer(playerGroup, activePlayer) {
  const isMuted = playerGroup.players.every((player) => player.video.muted);
  playerGroup.activePlayer = activePlayer;
  for (const player of playerGroup.players) {
    player.root.classList.toggle("active", player === activePlayer);
    player.video.muted = isMuted || player !== activePlayer;
  }
}

/**
 * Move the inactive player to the time that corresponds to the active player's.
 * @param {PlayerGroup} playerGroup
 * @param {Change[]} changes
 */
function synchronisePlayers({ players, activePlayer }, changes) {
  const activeIndex = players.indexOf(activePlayer);
  const otherPlayer = players[1 - activeIndex];
  const seconds = activePlayer.positionSeconds + SEEK_EPSILON_SECONDS;
  const change = changes.find(({ times }) => times[activeIndex][0] <= seconds && seconds < times[activeIndex][1]);
  if (!change || !otherPlayer.source) return;
  const [start, end] = change.times[activeIndex];
  const [otherStart, otherEnd] = change.times[1 - activeIndex];
  const speedRatio = (otherEnd - otherStart) / (end - start); // 0 if the other version lacks this footage.
  const elapsedSeconds = (activePlayer.positionSeconds - start) * speedRatio;
  const otherSeconds = change.reversed ? otherEnd - elapsedSeconds : otherStart + elapsedSeconds;
  activePlayer.root.classList.remove("footage-missing");
  otherPlayer.root.classList.toggle("footage-missing", !speedRatio);
  activePlayer.video.playbackRate = 1;
  otherPlayer.video.playbackRate = Math.min(Math.max(speedRatio, MIN_PLAYBACK_RATE), MAX_PLAYBACK_RATE);
  const shouldPlay = activePlayer.isPlaying && speedRatio > 0 && !change.reversed;
  if (!shouldPlay) otherPlayer.pause();
  const driftSeconds = Math.abs(otherPlayer.positionSeconds - otherSeconds);
  const shouldSeek = activePlayer.isPlaying
    ? !otherPlayer.isBusy && driftSeconds > MAX_DRIFT_SECONDS
    : driftSeconds > 0;
  if (shouldSeek) otherPlayer.seek(otherSeconds);
  if (shouldPlay && !otherPlayer.isPlaying) otherPlayer.play();
}
