import {
  ElCheckbox, ElDatePicker, ElForm, ElFormItem, ElInput, ElInputNumber, ElOption, ElRadio, ElRadioGroup, ElSelect, ElSlider, ElSwitch,
} from "element-plus";
import "element-plus/dist/index.css";
import { createApp, reactive } from "vue";
import { app, saves } from "./page.js";

const event = reactive({ title: "Draft", zone: "", host: "", day: "", seats: 1, online: false, catering: false, room: "hall", volume: 0 });

createApp({
  components: { ElCheckbox, ElDatePicker, ElForm, ElFormItem, ElInput, ElInputNumber, ElOption, ElRadio, ElRadioGroup, ElSelect, ElSlider, ElSwitch },
  setup: () => ({ event }),
  template: `
    <el-form label-width="100px" style="width: 480px">
      <el-form-item label="Title"><el-input v-model="event.title" clearable /></el-form-item>
      <el-form-item label="Zone">
        <el-select v-model="event.zone"><el-option label="North" value="n" /><el-option label="South" value="s" /></el-select>
      </el-form-item>
      <el-form-item label="Host">
        <el-select v-model="event.host" filterable><el-option v-for="n in 60" :key="n" :label="'Host ' + n" :value="n" /></el-select>
      </el-form-item>
      <el-form-item label="Day"><el-date-picker v-model="event.day" value-format="YYYY-MM-DD" /></el-form-item>
      <el-form-item label="Seats"><el-input-number v-model="event.seats" :max="50" /></el-form-item>
      <el-form-item label="Online"><el-switch v-model="event.online" /></el-form-item>
      <el-form-item><el-checkbox v-model="event.catering">Catering</el-checkbox></el-form-item>
      <el-form-item label="Room">
        <el-radio-group v-model="event.room"><el-radio value="hall">Hall</el-radio><el-radio value="garden">Garden</el-radio></el-radio-group>
      </el-form-item>
      <el-form-item label="Volume"><el-slider v-model="event.volume" /></el-form-item>
    </el-form>`,
}).mount(app);
saves(() => event);
